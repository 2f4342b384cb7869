// One thread for each element. Every other solution is timed against this one.

constexpr int THREADS = 256;

__global__ void kernel(float factor, const float* x, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = factor * x[i];
}

void solve(float factor, const float* x, float* out, int n) {
    int blocks = (n + THREADS - 1) / THREADS;
    kernel<<<blocks, THREADS>>>(factor, x, out, n);
}
