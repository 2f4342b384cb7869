// Every thread steps through the data a whole grid at a time.

const int THREADS = 256;

__global__ void scale_and_add(float scale, const float* x, const float* y, float* out, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        out[i] = scale * x[i] + y[i];
}

void solve(float scale, const float* x, const float* y, int max_blocks, float* out, int n) {
    int blocks = min((n + THREADS - 1) / THREADS, max_blocks);
    scale_and_add<<<blocks, THREADS>>>(scale, x, y, out, n);
}
