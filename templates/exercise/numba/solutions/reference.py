"""One thread for each element. Every other solution is timed against this one."""

from numba import cuda

THREADS = 256


@cuda.jit
def kernel(factor, x, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = factor * x[i]


def solve(factor, x, out):
    blocks = (out.size + THREADS - 1) // THREADS
    kernel[blocks, THREADS](factor, x, out)
