"""A warp has one column of 32 tokens.

Expected: slow
"""

from numba import cuda


@cuda.jit
def scatter(tokens, dy, dtable):
    i, col = cuda.grid(2)
    if i < dy.shape[0] and col < dy.shape[1]:
        cuda.atomic.add(dtable, (tokens[i], col), dy[i, col])


def solve(tokens, dy, dtable):
    n, dim = dy.shape
    scatter[((n + 31) // 32, (dim + 7) // 8), (32, 8)](tokens, dy, dtable)
