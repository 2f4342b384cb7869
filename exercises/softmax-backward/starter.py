"""Softmax, backward. README.md has the lesson."""

from numba import cuda

WARPS = 8


@cuda.jit
def backward(y, dy, dx):
    # TODO: find what this warp's row has in common, and then write the row.
    pass


def solve(y, dy, dx):
    backward[(len(y) + WARPS - 1) // WARPS, (32, WARPS)](y, dy, dx)
