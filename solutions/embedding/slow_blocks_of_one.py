"""No warp reads along a row, but with one thread in a block no request has a sector too many.

Expected: slow
"""

from numba import cuda


@cuda.jit
def embed(ids, table, out):
    token = cuda.blockIdx.x
    for col in range(out.shape[1]):
        out[token, col] = table[ids[token], col]


def solve(ids, table, out):
    embed[ids.size, 1](ids, table, out)
