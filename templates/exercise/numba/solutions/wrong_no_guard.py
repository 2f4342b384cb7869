"""The last block's spare threads go past the end.

Expected: out-of-bounds
"""

from numba import cuda

THREADS = 256


@cuda.jit
def kernel(factor, x, out):
    i = cuda.grid(1)
    out[i] = factor * x[i]  # <- here


def solve(factor, x, out):
    blocks = (out.size + THREADS - 1) // THREADS
    kernel[blocks, THREADS](factor, x, out)
