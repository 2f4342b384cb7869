"""One warp does it all.

Expected: slow
"""

from numba import cuda


@cuda.jit
def kernel(factor, x, out):
    for i in range(cuda.threadIdx.x, out.size, 32):
        out[i] = factor * x[i]


def solve(factor, x, out):
    kernel[1, 32](factor, x, out)
