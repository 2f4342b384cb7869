// Both passes in one kernel: a block keeps its filtered rows, halo included, in shared memory.

const int TAPS = 13, RADIUS = TAPS / 2, TILE = 32, WARPS = 8;

__global__ void blur(const float* image, const float* weights, float* out, int rows, int cols) {
    __shared__ float across[TILE + 2 * RADIUS][TILE];
    int top = blockIdx.y * TILE, col = blockIdx.x * TILE + threadIdx.x;
    float weight[TAPS];
    for (int j = 0; j < TAPS; j++) weight[j] = weights[j];

    for (int y = threadIdx.y; y < TILE + 2 * RADIUS; y += WARPS) {
        int row = top + y - RADIUS;
        float total = 0.0f;
        if (0 <= row && row < rows)
            for (int j = 0; j < TAPS; j++) {
                int x = col + j - RADIUS;
                if (0 <= x && x < cols) total += weight[j] * image[row * cols + x];
            }
        across[y][threadIdx.x] = total;
    }
    __syncthreads();

    for (int y = threadIdx.y; y < TILE && top + y < rows && col < cols; y += WARPS) {
        float total = 0.0f;
        for (int i = 0; i < TAPS; i++) total += weight[i] * across[y + i][threadIdx.x];
        out[(top + y) * cols + col] = total;
    }
}

void solve(const float* image, const float* weights, float* out, int rows, int cols) {
    dim3 blocks((cols + TILE - 1) / TILE, (rows + TILE - 1) / TILE);
    blur<<<blocks, dim3(TILE, WARPS)>>>(image, weights, out, rows, cols);
}
