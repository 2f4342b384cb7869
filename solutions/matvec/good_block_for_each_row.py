"""A small block for each row, whose parts go through shared memory. There is no shuffle.

Expected: full-marks
"""

from numba import cuda, float32

THREADS = 64


@cuda.jit
def matvec(a, x, out):
    parts = cuda.shared.array(THREADS, float32)
    row, t, total = cuda.blockIdx.x, cuda.threadIdx.x, float32(0)
    for col in range(t, x.size, THREADS):
        total += a[row, col] * x[col]
    parts[t] = total
    for half in (32, 16, 8, 4, 2, 1):
        cuda.syncthreads()
        if t < half:
            parts[t] += parts[t + half]
    if t == 0:
        out[row] = parts[0]


def solve(a, x, out):
    matvec[out.size, THREADS](a, x, out)
