// A block pools its warps' sums and stores them, and the second kernel joins the bands. So there is
// no atomic and nothing to zero, and every run gives the same bits.

const int BANDS = 32, WARPS = 16, STEP = BANDS * WARPS;

// Gives every thread the total over the block's warps, for its own column.
__device__ float2 pool(float2 own) {
    __shared__ float2 parts[WARPS][32];
    parts[threadIdx.y][threadIdx.x] = own;
    for (int half = WARPS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.y >= half) continue;
        float2 other = parts[threadIdx.y + half][threadIdx.x];
        parts[threadIdx.y][threadIdx.x] = own = make_float2(own.x + other.x, own.y + other.y);
    }
    __syncthreads();
    return parts[0][threadIdx.x];
}

__global__ void add_up(const float* x, float2* bands, int rows, int cols) {
    int col = blockIdx.x * 32 + threadIdx.x;
    float2 sums = {0.0f, 0.0f};  // Of the distances from the first row, and of their squares.
    if (col < cols)
        for (int row = blockIdx.y * WARPS + threadIdx.y; row < rows; row += STEP) {
            float value = x[row * cols + col] - x[col];
            sums.x += value;
            sums.y += value * value;
        }
    sums = pool(sums);
    if (col < cols && threadIdx.y == 0) bands[blockIdx.y * cols + col] = sums;
}

__global__ void normalise(const float* x, const float2* bands, const float* gain, const float* bias,
                          float* out, int rows, int cols) {
    int col = blockIdx.x * 32 + threadIdx.x;
    float2 sums = {0.0f, 0.0f};
    for (int band = threadIdx.y; band < BANDS && col < cols; band += WARPS) {
        float2 part = bands[band * cols + col];
        sums.x += part.x;
        sums.y += part.y;
    }
    sums = pool(sums);
    if (col >= cols) return;
    float shift = x[col], mean = sums.x / rows, offset = bias[col];
    float scale = gain[col] * rsqrtf(sums.y / rows - mean * mean + 1e-5f);
    for (int row = blockIdx.y * WARPS + threadIdx.y; row < rows; row += STEP)
        out[row * cols + col] = (x[row * cols + col] - shift - mean) * scale + offset;
}

void solve(const float* x, const float* gain, const float* bias, float* out, int rows, int cols) {
    dim3 blocks((cols + 31) / 32, BANDS), threads(32, WARPS);
    float2* bands;
    cudaMalloc(&bands, BANDS * cols * sizeof(float2));
    add_up<<<blocks, threads>>>(x, bands, rows, cols);
    normalise<<<blocks, threads>>>(x, bands, gain, bias, out, rows, cols);
    cudaFree(bands);
}
