"""Patches in registers, but the tiles are loaded one float at a time.

Expected: slow
"""

import cupy as cp

TILE = 64
PATCH = 4

matmul = cp.RawKernel(
    r"""
const int TILE = 64;   // A block's outputs, each way.
const int PATCH = 4;   // A thread's outputs, each way.
const int DEPTH = 16;  // Steps along the sum in one pair of tiles.

__device__ float4 load_four(const float* matrix, int row, int col, int rows, int cols) {
    const float* at = &matrix[row * cols + col];
    if (row < rows && col < cols) return make_float4(at[0], at[1], at[2], at[3]);
    return make_float4(0, 0, 0, 0);
}

__device__ void store_four(float* place, float4 four) { *reinterpret_cast<float4*>(place) = four; }

extern "C" __global__ void matmul(const float* a, const float* b, float* out, int m, int k, int n) {
    __shared__ __align__(16) float a_tile[TILE][DEPTH];
    __shared__ __align__(16) float b_tile[DEPTH][TILE];
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    int y = threadIdx.y * PATCH, x = threadIdx.x * PATCH;
    int t = threadIdx.y * blockDim.x + threadIdx.x;
    int a_row = t * 4 / DEPTH, a_col = t * 4 % DEPTH;
    int b_row = t * 4 / TILE, b_col = t * 4 % TILE;

    float sums[PATCH][PATCH] = {};
    for (int start = 0; start < k; start += DEPTH) {
        store_four(&a_tile[a_row][a_col], load_four(a, top + a_row, start + a_col, m, k));
        store_four(&b_tile[b_row][b_col], load_four(b, start + b_row, left + b_col, k, n));
        __syncthreads();
        #pragma unroll
        for (int i = 0; i < DEPTH; i++)
            for (int r = 0; r < PATCH; r++)
                for (int c = 0; c < PATCH; c++) sums[r][c] += a_tile[y + r][i] * b_tile[i][x + c];
        __syncthreads();
    }

    for (int r = 0; r < PATCH; r++) {
        float4 four = make_float4(sums[r][0], sums[r][1], sums[r][2], sums[r][3]);
        if (top + y + r < m && left + x < n) store_four(&out[(top + y + r) * n + left + x], four);
    }
}
""",
    "matmul",
)


def solve(a, b, out):
    (m, k), n = a.shape, b.shape[1]
    blocks = ((n + TILE - 1) // TILE, (m + TILE - 1) // TILE)
    threads = (TILE // PATCH, TILE // PATCH)
    matmul(blocks, threads, (a, b, out, cp.int32(m), cp.int32(k), cp.int32(n)))
