// The dot product starts from garbage. Expected: uninitialized
// Says: dot is read before it is given a value
__global__ void multiply(const float* a, const float* b, float* out, int m, int k, int n) {
    int row = blockIdx.y * 16 + threadIdx.y, col = blockIdx.x * 16 + threadIdx.x;
    if (row >= m || col >= n) return;
    float dot;  // <- here
    for (int i = 0; i < k; i++) dot += a[row * k + i] * b[i * n + col];
    out[row * n + col] = dot;
}

void solve(const float* a, const float* b, float* out, int m, int k, int n) {
    multiply<<<dim3((n + 15) / 16, (m + 15) / 16), dim3(16, 16)>>>(a, b, out, m, k, n);
}
