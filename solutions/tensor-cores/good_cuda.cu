// Each warp keeps 2 by 2 accumulators, so that every fragment that it loads is used twice.

#include <mma.h>
using namespace nvcuda::wmma;

const int SIDE = 16;  // Of a fragment.
const int PATCH = 2;  // A warp's fragments, each way.

__global__ void matmul(const half* a, const half* b, float* out, int m, int k, int n) {
    int top = (blockIdx.y * blockDim.z + threadIdx.z) * PATCH * SIDE;
    int left = (blockIdx.x * blockDim.y + threadIdx.y) * PATCH * SIDE;

    fragment<matrix_a, SIDE, SIDE, SIDE, half, row_major> a_parts[PATCH];
    fragment<matrix_b, SIDE, SIDE, SIDE, half, row_major> b_parts[PATCH];
    fragment<accumulator, SIDE, SIDE, SIDE, float> sums[PATCH][PATCH];
    for (int r = 0; r < PATCH; r++)
        for (int c = 0; c < PATCH; c++) fill_fragment(sums[r][c], 0.0f);

    for (int start = 0; start < k; start += SIDE) {
        for (int p = 0; p < PATCH; p++) {
            // A tile beyond the edge repeats the last one, and is never stored.
            int row = min(top + p * SIDE, m - SIDE), col = min(left + p * SIDE, n - SIDE);
            load_matrix_sync(a_parts[p], a + row * k + start, k);
            load_matrix_sync(b_parts[p], b + start * n + col, n);
        }
        for (int r = 0; r < PATCH; r++)
            for (int c = 0; c < PATCH; c++)
                mma_sync(sums[r][c], a_parts[r], b_parts[c], sums[r][c]);
    }

    for (int r = 0; r < PATCH; r++)
        for (int c = 0; c < PATCH; c++) {
            int row = top + r * SIDE, col = left + c * SIDE;
            if (row < m && col < n)
                store_matrix_sync(out + row * n + col, sums[r][c], n, mem_row_major);
        }
}

void solve(const half* a, const half* b, float* out, int m, int k, int n) {
    const int warps = 2, tile = warps * PATCH * SIDE;  // Of a block, each way.
    dim3 blocks((n + tile - 1) / tile, (m + tile - 1) / tile);
    matmul<<<blocks, dim3(32, warps, warps)>>>(a, b, out, m, k, n);
}
