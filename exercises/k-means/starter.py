"""A step of k-means. README.md has the lesson."""

from numba import cuda

THREADS = 256
MOST = 64


@cuda.jit
def assign(points, centres, labels):
    # TODO: label the points, and add each to its centre's sums.
    pass


def solve(points, centres, labels, moved):
    assign[128, THREADS](points, centres, labels)
    # TODO: turn the sums into means.
