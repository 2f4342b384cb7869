"""README.md has the lesson."""

from numba import cuda

THREADS = 256


@cuda.jit
def kernel(factor, x, out):
    # TODO: find this thread's element and, if there is one, write its result to out.
    pass


def solve(factor, x, out):
    blocks = 1  # TODO: enough blocks to give every element a thread.
    kernel[blocks, THREADS](factor, x, out)
