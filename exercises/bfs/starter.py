"""Breadth-first search. README.md has the lesson."""

from numba import cuda

THREADS = 128


@cuda.jit
def begin(levels):
    v = cuda.grid(1)
    if v < levels.size:
        levels[v] = -1 if v > 0 else 0


def solve(starts, neighbours, levels):
    begin[(levels.size + THREADS - 1) // THREADS, THREADS](levels)
    # TODO: follow the frontier, a launch for each level, until it is empty.
