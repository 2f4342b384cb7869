"""All shortest paths. README.md has the lesson."""

from numba import cuda

TILE = 16
FAR = 1_000_000_000


@cuda.jit
def close_diagonal(dist, k):
    # TODO: run every stop of tile (k, k), in shared memory.
    pass


def solve(dist):
    for k in range((len(dist) + TILE - 1) // TILE):
        close_diagonal[1, (TILE, TILE)](dist, k)
        # TODO: the other two phases.
