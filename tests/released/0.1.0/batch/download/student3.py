"""The spare threads go past the end.

Expected: out-of-bounds
"""

from numba import cuda


@cuda.jit
def kernel(factor, x, out):
    i = cuda.grid(1)
    out[i] = factor * x[i]  # <- here


def solve(factor, x, out):
    kernel[(out.size + 255) // 256, 256](factor, x, out)
