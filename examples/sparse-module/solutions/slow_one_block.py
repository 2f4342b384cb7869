"""One block takes every row of the product.

Expected: slow
"""

import numpy as np
from numba import cuda, float32

THREADS = 256


def blocks_for(threads):
    return (threads + THREADS - 1) // THREADS


@cuda.jit
def collect(x, places, values, count):
    i = cuda.grid(1)
    if i < x.size and x[i] != 0:
        at = cuda.atomic.add(count, 0, 1)
        places[at], values[at] = i, x[i]


def nonzeros(x):
    places, values = cuda.device_array(x.size, np.int32), cuda.device_array_like(x)
    count = cuda.to_device(np.zeros(1, np.int32))
    collect[blocks_for(x.size), THREADS](x, places, values, count)
    return places[: count[0]], values[: count[0]]


@cuda.jit
def thread_for_each_row(starts, cols, values, x, y):
    for row in range(cuda.threadIdx.x, y.size, THREADS):
        total = float32(0)
        for k in range(starts[row], starts[row + 1]):
            total += values[k] * x[cols[k]]
        y[row] = total


def spmv(starts, cols, values, x, y):
    thread_for_each_row[1, THREADS](starts, cols, values, x, y)


@cuda.jit
def begin(dist):
    i = cuda.grid(1)
    if i < dist.size:
        dist[i] = 0 if i == 0 else -1


@cuda.jit
def expand(starts, cols, dist, level, found):
    i = cuda.grid(1)
    if i < dist.size and cuda.atomic.add(dist, i, 0) == level:
        for k in range(starts[i], starts[i + 1]):
            if cuda.atomic.cas(dist, cols[k], -1, level + 1) == -1:
                cuda.atomic.add(found, 0, 1)


def hops(starts, cols, dist):
    begin[blocks_for(dist.size), THREADS](dist)
    for level in range(dist.size):
        found = cuda.to_device(np.zeros(1, np.int32))
        expand[blocks_for(dist.size), THREADS](starts, cols, dist, level, found)
        if not found[0]:
            break
