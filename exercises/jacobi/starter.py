"""Iterate until it settles. README.md has the lesson."""

from numba import cuda

LIMIT = 1e-4


@cuda.jit
def sweep(heat, leak, old, new):
    # TODO: work out this thread's cell, and tell the host if it has moved by more than LIMIT.
    pass


def solve(heat, leak, out):
    rows, cols = heat.shape
    blocks, threads = ((cols + 31) // 32, (rows + 7) // 8), (32, 8)
    other = cuda.device_array_like(out)
    # TODO: go on until nothing moves.
    sweep[blocks, threads](heat, leak, out, other)
