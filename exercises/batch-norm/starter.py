"""Batch normalisation. README.md has the lesson."""

from numba import cuda

EPSILON = 1e-5


@cuda.jit
def normalise(x, gain, bias, out):
    # TODO: write this thread's values.
    pass


def solve(x, gain, bias, out):
    rows, cols = x.shape
    # TODO: first find each column's statistics.
    normalise[((cols + 31) // 32, (rows + 7) // 8), (32, 8)](x, gain, bias, out)
