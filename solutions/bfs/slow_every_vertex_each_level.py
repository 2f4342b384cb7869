"""Every vertex asks at every level whether its turn has come.

Expected: slow
"""

import numpy as np
from numba import cuda

THREADS = 128


@cuda.jit
def begin(levels, reached):
    v = cuda.grid(1)
    if v < levels.size:
        levels[v] = reached[v] = -1 if v > 0 else 0


@cuda.jit
def expand(starts, neighbours, levels, level, reached, going):
    v = cuda.grid(1)
    if v < levels.size and cuda.atomic.add(reached, v, 0) == level:
        levels[v] = level
        for edge in range(starts[v], starts[v + 1]):
            if cuda.atomic.cas(reached, neighbours[edge], -1, level + 1) == -1:
                cuda.atomic.max(going, 0, level + 1)


def solve(starts, neighbours, levels):
    blocks, level = (levels.size + THREADS - 1) // THREADS, 0
    reached, going = cuda.device_array_like(levels), cuda.to_device(np.zeros(1, np.int32))
    begin[blocks, THREADS](levels, reached)
    while going[0] == level:
        expand[blocks, THREADS](starts, neighbours, levels, level, reached, going)
        level += 1
