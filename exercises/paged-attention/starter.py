"""Attention over a paged cache. README.md has the lesson."""

from numba import cuda

HEADS = 4  # In a group.
DIM = 64
PAGE = 16
WARPS = 8


@cuda.jit
def attend(q, keys, values, table, lengths, out):
    # TODO: work out the four heads of this block's sequence and group.
    pass


def solve(q, keys, values, table, lengths, out):
    attend[q.shape[:2], (32, WARPS)](q, keys, values, table, lengths, out)
