"""Breadth-first search with a frontier list, a launch for each level.

Expected: full-marks
"""

import numpy as np
from numba import cuda

THREADS = 128
SHARE = 8  # threads that share one vertex's edges


@cuda.jit
def begin(levels, frontier, sizes):
    v = cuda.grid(1)
    if v < levels.size:
        levels[v] = -1 if v > 0 else 0
        sizes[v] = 0
    if v == 0:
        frontier[0] = 0


@cuda.jit
def follow(starts, neighbours, levels, frontier, size, reached, sizes, level):
    t = cuda.grid(1)
    if t // SHARE < size:
        v = frontier[t // SHARE]
        for edge in range(starts[v] + t % SHARE, starts[v + 1], SHARE):
            w = neighbours[edge]
            if cuda.atomic.cas(levels, w, -1, level + 1) == -1:
                reached[cuda.atomic.add(sizes, level, 1)] = w


def solve(starts, neighbours, levels):
    n = levels.size
    frontier, reached, sizes = (cuda.device_array(n, np.int32) for _ in range(3))
    begin[(n + THREADS - 1) // THREADS, THREADS](levels, frontier, sizes)
    level, size = 0, 1
    while size:
        blocks = (size * SHARE + THREADS - 1) // THREADS
        follow[blocks, THREADS](starts, neighbours, levels, frontier, size, reached, sizes, level)
        size = int(sizes[level])
        frontier, reached = reached, frontier
        level += 1
