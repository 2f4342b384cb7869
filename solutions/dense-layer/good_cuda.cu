// A product with register tiles, whose epilogue adds the bias and applies ReLU.

const int SIDE = 16;  // A block's threads each way, and the steps along the sum in a pair of tiles.
const int PATCH = 4;  // A thread's outputs each way. They lie SIDE apart, so stores are coalesced.
const int TILE = SIDE * PATCH;

__global__ void dense(const float* x, const float* w, const float* bias, float* out,
                      int m, int k, int n) {
    __shared__ float x_tile[TILE][SIDE], w_tile[SIDE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE;

    float sums[PATCH][PATCH] = {};
    for (int start = 0; start < k; start += SIDE) {
        for (int step = 0; step < TILE; step += SIDE) {
            int row = top + step + ty, col = left + step + tx;
            x_tile[step + ty][tx] = row < m && start + tx < k ? x[row * k + start + tx] : 0.0f;
            w_tile[ty][step + tx] = start + ty < k && col < n ? w[(start + ty) * n + col] : 0.0f;
        }
        __syncthreads();
        for (int i = 0; i < SIDE; i++)
            for (int r = 0; r < PATCH; r++)
                for (int c = 0; c < PATCH; c++)
                    sums[r][c] += x_tile[r * SIDE + ty][i] * w_tile[i][c * SIDE + tx];
        __syncthreads();
    }

    for (int r = 0; r < PATCH; r++)
        for (int c = 0; c < PATCH; c++) {
            int row = top + r * SIDE + ty, col = left + c * SIDE + tx;
            if (row < m && col < n) out[row * n + col] = fmaxf(sums[r][c] + bias[col], 0.0f);
        }
}

void solve(const float* x, const float* w, const float* bias, float* out, int m, int k, int n) {
    dim3 blocks((n + TILE - 1) / TILE, (m + TILE - 1) / TILE);
    dense<<<blocks, dim3(SIDE, SIDE)>>>(x, w, bias, out, m, k, n);
}
