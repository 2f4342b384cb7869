// One kernel, in which the product never leaves a register.

const int THREADS = 256;

__global__ void multiply_relu(const float* a, const float* b, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = fmaxf(a[i] * b[i], 0.0f);
}

void solve(const float* a, const float* b, float* out, int n) {
    multiply_relu<<<(n + THREADS - 1) / THREADS, THREADS>>>(a, b, out, n);
}
