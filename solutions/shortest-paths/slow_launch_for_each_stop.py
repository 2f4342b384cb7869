"""A pass over the whole matrix for each stop.

Expected: slow
"""

from numba import cuda


@cuda.jit
def relax(dist, k):
    col, row = cuda.grid(2)
    if row < len(dist) and col < len(dist):
        through = dist[row, k] + dist[k, col]
        if through < dist[row, col]:
            dist[row, col] = through


def solve(dist):
    n = len(dist)
    for k in range(n):
        relax[((n + 31) // 32, (n + 7) // 8), (32, 8)](dist, k)
