"""The scan has a launch for each offset, and each passes over all the flags.

Expected: slow
"""

import numpy as np
from numba import cuda

THREADS = 256


@cuda.jit
def flag(x, scan):
    i = cuda.grid(1)
    if i < x.size:
        scan[i] = x[i] > 0


@cuda.jit
def add_earlier(old, offset, new):
    i = cuda.grid(1)
    if i < old.size:
        new[i] = old[i] + old[i - offset] if i >= offset else old[i]


@cuda.jit
def scatter(x, scan, out, count):
    i = cuda.grid(1)
    if i < x.size and x[i] > 0:
        out[scan[i] - 1] = x[i]
    if i == x.size - 1:
        count[0] = scan[i]


def solve(x, out, count):
    blocks = (x.size + THREADS - 1) // THREADS
    scan, spare = cuda.device_array(x.size, np.int32), cuda.device_array(x.size, np.int32)
    flag[blocks, THREADS](x, scan)
    for power in range((x.size - 1).bit_length()):
        add_earlier[blocks, THREADS](scan, 2**power, spare)
        scan, spare = spare, scan
    scatter[blocks, THREADS](x, scan, out, count)
