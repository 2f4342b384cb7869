"""Merge two sorted lists. README.md has the lesson."""

from numba import cuda

THREADS = 128
EACH = 7  # Outputs for each thread.
TILE = THREADS * EACH


@cuda.jit(device=True)
def co_rank(a, b, k):
    # TODO: return how many of the first k outputs come from a.
    return 0


@cuda.jit
def merge(a, b, out):
    # TODO: make this block's tile of out.
    pass


def solve(a, b, out):
    merge[(out.size + TILE - 1) // TILE, THREADS](a, b, out)
