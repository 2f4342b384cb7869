"""The lanes put their parts together by atomics, as in row-sums.

Expected: slow
"""

from numba import cuda, float32

WARP = 32
THREADS = 256


@cuda.jit
def matvec(a, x, out):
    rows, cols = a.shape
    row, lane = cuda.grid(1) // WARP, cuda.grid(1) % WARP
    if row < rows:
        total = float32(0)
        for col in range(lane, cols, WARP):
            total += a[row, col] * x[col]
        if lane == 0:
            out[row] = 0
        cuda.syncwarp()
        cuda.atomic.add(out, row, total)


def solve(a, x, out):
    threads = a.shape[0] * WARP
    matvec[(threads + THREADS - 1) // THREADS, THREADS](a, x, out)
