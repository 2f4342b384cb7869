"""Leaves out fill_fragment.

Expected: uninitialized
"""

import cupy as cp

matmul = cp.RawKernel(
    r"""
#include <mma.h>
using namespace nvcuda::wmma;
extern "C" __global__ void matmul(const half* a, const half* b, float* out, int m, int k, int n) {
    int row = blockIdx.y * 16, col = (blockIdx.x * 4 + threadIdx.y) * 16;
    if (col >= n) return;
    fragment<matrix_a, 16, 16, 16, half, row_major> fa;
    fragment<matrix_b, 16, 16, 16, half, row_major> fb;
    fragment<accumulator, 16, 16, 16, float> sums;
    for (int i = 0; i < k; i += 16) {
        load_matrix_sync(fa, a + row * k + i, k);
        load_matrix_sync(fb, b + i * n + col, n);
        mma_sync(sums, fa, fb, sums);  // <- here
    }
    store_matrix_sync(out + row * n + col, sums, n, mem_row_major);
}
""",
    "matmul",
)


def solve(a, b, out):
    (m, k), n = a.shape, b.shape[1]
    matmul(
        ((n // 16 + 3) // 4, m // 16), (32, 4), (a, b, out, cp.int32(m), cp.int32(k), cp.int32(n))
    )
