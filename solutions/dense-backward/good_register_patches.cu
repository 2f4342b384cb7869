// A thread keeps a 2 by 2 patch of the product in registers, so each value that it reads from
// shared memory serves two sums. The kernel for dw adds up db too.

const int SIDE = 16, PATCH = 2, TILE = SIDE * PATCH;
using Tile = float[SIDE][TILE + 2];

// Fills tile[step][i], reading along the rows of `a`: (depth, extent), or if TURNED the reverse.
template <bool TURNED>
__device__ void load(Tile& tile, const float* a, int extent, int depth, int first, int start) {
    for (int p = 0; p < PATCH; p++) {
        int step = TURNED ? threadIdx.x : threadIdx.y;
        int i = (TURNED ? threadIdx.y : threadIdx.x) + p * SIDE;
        int at = TURNED ? (first + i) * depth + start + step : (start + step) * extent + first + i;
        tile[step][i] = first + i < extent && start + step < depth ? a[at] : 0.0f;
    }
}

template <bool IS_DW>
__global__ void product(const float* a, const float* b, float* out, float* db, int rows, int cols,
                        int depth) {
    __shared__ Tile a_tile, b_tile;
    int x = threadIdx.x, y = threadIdx.y, top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    float totals[PATCH][PATCH] = {}, columns[PATCH] = {};
    for (int start = 0; start < depth; start += SIDE) {
        load<!IS_DW>(a_tile, a, rows, depth, top, start);
        load<!IS_DW>(b_tile, b, cols, depth, left, start);
        __syncthreads();
        for (int step = 0; step < SIDE; step++)
            for (int j = 0; j < PATCH; j++) {
                float value = b_tile[step][x + j * SIDE];
                columns[j] += value;
                for (int i = 0; i < PATCH; i++) totals[i][j] += a_tile[step][y + i * SIDE] * value;
            }
        __syncthreads();
    }
    for (int j = 0; j < PATCH; j++) {
        int col = left + x + j * SIDE;
        if (IS_DW && top + y == 0 && col < cols) db[col] = columns[j];
        for (int i = 0; i < PATCH; i++) {
            int row = top + y + i * SIDE;
            if (row < rows && col < cols) out[row * cols + col] = totals[i][j];
        }
    }
}

void solve(const float* x, const float* w, const float* dy, float* dx, float* dw, float* db, int m,
           int k, int n) {
    auto tiles = [](int extent) { return (extent + TILE - 1) / TILE; };
    product<false><<<dim3(tiles(k), tiles(m)), dim3(SIDE, SIDE)>>>(dy, w, dx, db, m, k, n);
    product<true><<<dim3(tiles(n), tiles(k)), dim3(SIDE, SIDE)>>>(x, dy, dw, db, k, n, m);
}
