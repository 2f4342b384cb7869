"""Threads with the same token overwrite each other.

Expected: race
"""

from numba import cuda


@cuda.jit
def scatter(tokens, dy, dtable):
    col, i = cuda.grid(2)
    if i < dy.shape[0] and col < dy.shape[1]:
        dtable[tokens[i], col] += dy[i, col]  # <- here


def solve(tokens, dy, dtable):
    n, dim = dy.shape
    scatter[((dim + 31) // 32, (n + 7) // 8), (32, 8)](tokens, dy, dtable)
