// No tiles, and so no conflicts: each warp loads 4 + 4 fragments straight from global memory.
//
// Expected: slow

#include <mma.h>

using namespace nvcuda::wmma;

__global__ void matmul(const half* a, const half* b, float* out, int k, int n) {
    fragment<matrix_a, 16, 16, 16, half, row_major> a_parts[4];
    fragment<matrix_b, 16, 16, 16, half, col_major> b_parts[4];
    fragment<accumulator, 16, 16, 16, float> sums[16];
    int top = blockIdx.y * 64, left = blockIdx.x * 64;
    for (auto& part : sums) fill_fragment(part, 0.0f);
    for (int start = 0; start < k; start += 16) {
        for (int p = 0; p < 4; p++) {
            load_matrix_sync(a_parts[p], a + (top + 16 * p) * k + start, k);
            load_matrix_sync(b_parts[p], b + (left + 16 * p) * k + start, k);
        }
        for (int p = 0; p < 16; p++) mma_sync(sums[p], a_parts[p / 4], b_parts[p % 4], sums[p]);
    }
    for (int p = 0; p < 16; p++)
        store_matrix_sync(out + (top + p / 4 * 16) * n + left + p % 4 * 16, sums[p], n, mem_row_major);
}

void solve(const half* a, const half* b, float* out, int m, int k, int n) {
    matmul<<<dim3(n / 64, m / 64), 32>>>(a, b, out, k, n);
}
