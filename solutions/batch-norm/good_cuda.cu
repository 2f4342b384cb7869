// Each warp adds up every 256th row, measured from the first row. A second kernel normalises.

const int BLOCKS = 32, WARPS = 8, STEP = BLOCKS * WARPS;

__global__ void add_up(const float* x, float* sums, int rows, int cols) {
    int col = blockIdx.x * 32 + threadIdx.x;
    if (col >= cols) return;
    float shift = x[col], total = 0.0f, squares = 0.0f;
    for (int row = blockIdx.y * WARPS + threadIdx.y; row < rows; row += STEP) {
        float value = x[row * cols + col] - shift;
        total += value;
        squares += value * value;
    }
    atomicAdd(&sums[col], total);
    atomicAdd(&sums[cols + col], squares);
}

__global__ void normalise(const float* x, const float* sums, const float* gain, const float* bias,
                          float* out, int rows, int cols) {
    int col = blockIdx.x * 32 + threadIdx.x;
    if (col >= cols) return;
    float shift = x[col], mean = sums[col] / rows, offset = bias[col];
    float scale = gain[col] * rsqrtf(sums[cols + col] / rows - mean * mean + 1e-5f);
    for (int row = blockIdx.y * WARPS + threadIdx.y; row < rows; row += STEP)
        out[row * cols + col] = (x[row * cols + col] - shift - mean) * scale + offset;
}

void solve(const float* x, const float* gain, const float* bias, float* out, int rows, int cols) {
    dim3 blocks((cols + 31) / 32, BLOCKS), threads(32, WARPS);
    float* sums;
    cudaMalloc(&sums, 2 * cols * sizeof(float));
    cudaMemset(sums, 0, 2 * cols * sizeof(float));
    add_up<<<blocks, threads>>>(x, sums, rows, cols);
    normalise<<<blocks, threads>>>(x, sums, gain, bias, out, rows, cols);
    cudaFree(sums);
}
