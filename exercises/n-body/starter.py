"""The pull of many bodies. README.md has the lesson."""

from numba import cuda

THREADS = 128


@cuda.jit
def pull(points, bodies, out):
    # TODO: first get it right with one point for each thread. Then make each pair cheaper.
    pass


def solve(points, bodies, out):
    pull[(len(points) + THREADS - 1) // THREADS, THREADS](points, bodies, out)
