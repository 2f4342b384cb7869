"""Takes the running total from one atomic, which is right only if threads go in order.

Expected: incorrect
"""

import numpy as np
from numba import cuda


@cuda.jit
def scan(x, out, running):
    i = cuda.grid(1)
    if i < x.size:
        out[i] = cuda.atomic.add(running, 0, x[i]) + x[i]


def solve(x, out):
    scan[(x.size + 255) // 256, 256](x, out, cuda.to_device(np.zeros(1, np.int32)))
