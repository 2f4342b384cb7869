"""Each lane walks a row of its own.

Expected: slow
"""

from numba import cuda, float32, int32

THREADS = 64


@cuda.jit
def matvec(packed, scales, x, out):
    row = cuda.grid(1)
    rows, groups = scales.shape
    if row >= rows:
        return
    total = float32(0)
    for group in range(groups):
        part = float32(0)
        for w in range(32):
            word = packed[row, group, w]
            for j in range(8):
                part += float32(int32((word >> 4 * j & 15) - 8)) * x[256 * group + 32 * j + w]
        total += part * scales[row, group]
    out[row] = total


def solve(packed, scales, x, out):
    matvec[(out.size + THREADS - 1) // THREADS, THREADS](packed, scales, x, out)
