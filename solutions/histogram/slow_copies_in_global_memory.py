"""Each block has bins of its own, but in global memory, so every value is still a global atomic.

Expected: slow
"""

import numpy as np
from numba import cuda

BINS = 256
THREADS = BINS  # So that each thread zeroes and merges one bin.
MAX_BLOCKS = 256


@cuda.jit
def histogram(values, copies, counts):
    bins = copies[cuda.blockIdx.x]
    t = cuda.threadIdx.x

    bins[t] = 0
    cuda.syncthreads()

    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        cuda.atomic.add(bins, values[i], 1)
    cuda.syncthreads()

    cuda.atomic.add(counts, t, bins[t])


def solve(values, counts):
    blocks = min((values.size + THREADS - 1) // THREADS, MAX_BLOCKS)
    histogram[blocks, THREADS](values, cuda.device_array((blocks, BINS), np.int32), counts)
