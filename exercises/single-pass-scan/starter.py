"""A scan in one pass. README.md has the lesson."""

import numpy as np
from numba import cuda

THREADS = 256


@cuda.jit
def scan(x, out, tickets, status):
    # TODO: take a ticket, and scan that tile.
    # TODO: publish its total, and look back for the total before it.
    # TODO: store the tile.
    pass


def solve(x, out):
    tiles = (x.size + THREADS - 1) // THREADS
    tickets = cuda.to_device(np.zeros(1, np.int32))
    status = cuda.to_device(np.zeros(tiles, np.int32))
    scan[tiles, THREADS](x, out, tickets, status)
