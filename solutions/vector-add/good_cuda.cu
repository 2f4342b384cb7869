// One thread for each element, in CUDA C++.

__global__ void add(const float* a, const float* b, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = a[i] + b[i];
}

void solve(const float* a, const float* b, float* out, int n) {
    const int threads = 256;
    add<<<(n + threads - 1) / threads, threads>>>(a, b, out, n);
}
