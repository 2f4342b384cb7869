"""Fast Fourier transform. README.md has the lesson."""

from numba import cuda

N = 256


@cuda.jit
def transform(x, out):
    # TODO: load the block's row, run the stages, and store it.
    pass


def solve(x, out):
    transform[len(x), N // 2](x, out)
