"""Right, but one block does it all while the rest of the card idles.

Expected: slow
"""

from numba import cuda

THREADS = 256


@cuda.jit
def kernel(factor, x, out):
    for i in range(cuda.threadIdx.x, out.size, THREADS):
        out[i] = factor * x[i]


def solve(factor, x, out):
    kernel[1, THREADS](factor, x, out)
