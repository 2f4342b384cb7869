// The last block's spare threads go past the end.
//
// Expected: out-of-bounds

constexpr int THREADS = 256;

__global__ void kernel(float factor, const float* x, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = factor * x[i];  // <- here
}

void solve(float factor, const float* x, float* out, int n) {
    int blocks = (n + THREADS - 1) / THREADS;
    kernel<<<blocks, THREADS>>>(factor, x, out, n);
}
