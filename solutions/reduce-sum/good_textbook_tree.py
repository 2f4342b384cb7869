"""One element for each thread, and a tree that keeps the working threads side by side.

Expected: full-marks
"""

from numba import cuda, float32

THREADS = 256


@cuda.jit
def reduce_sum(x, out):
    sums = cuda.shared.array(THREADS, float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    sums[t] = x[i] if i < x.size else float32(0)
    cuda.syncthreads()

    half = THREADS // 2
    while half > 0:
        if t < half:
            sums[t] += sums[t + half]
        cuda.syncthreads()
        half //= 2

    if t == 0:
        cuda.atomic.add(out, 0, sums[0])


def solve(x, out):
    reduce_sum[(x.size + THREADS - 1) // THREADS, THREADS](x, out)
