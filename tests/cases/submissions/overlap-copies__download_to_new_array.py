"""Downloads each chunk into a new pageable array.

Expected: explained
Says: pageable|pinned
"""

import math

from numba import cuda


@cuda.jit
def soft_clip(x):
    i = cuda.grid(1)
    if i < x.size:
        x[i] = math.tanh(x[i])


def solve(x, out):
    step = (x.size + 7) // 8
    keep = []
    with cuda.pinned(x, out):
        for start in range(0, x.size, step):
            s = cuda.stream()
            chunk = cuda.to_device(x[start : start + step], stream=s)
            soft_clip[(chunk.size + 255) // 256, 256, s](chunk)
            out[start : start + step] = chunk.copy_to_host(stream=s)  # <- here
            keep.append(chunk)
        cuda.synchronize()
