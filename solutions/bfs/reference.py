"""A launch for each level, with a thread for each vertex of the frontier."""

import numpy as np
from numba import cuda

THREADS = 128


@cuda.jit
def begin(levels, front):
    v = cuda.grid(1)
    if v < levels.size:
        levels[v] = -1 if v > 0 else 0
    if v == 0:
        front[0] = 0


@cuda.jit
def expand(starts, neighbours, levels, level, front, size, following, count):
    i = cuda.grid(1)
    if i < size:
        v = front[i]
        for edge in range(starts[v], starts[v + 1]):
            other = neighbours[edge]
            if cuda.atomic.cas(levels, other, -1, level) == -1:
                following[cuda.atomic.add(count, 0, 1)] = other


def solve(starts, neighbours, levels):
    front, following = cuda.device_array_like(levels), cuda.device_array_like(levels)
    count = cuda.device_array(1, np.int32)
    begin[(levels.size + THREADS - 1) // THREADS, THREADS](levels, front)
    level, size = 0, 1
    while size:
        level, count[0] = level + 1, 0
        blocks = (size + THREADS - 1) // THREADS
        expand[blocks, THREADS](starts, neighbours, levels, level, front, size, following, count)
        front, following, size = following, front, int(count[0])
