"""Returns while copies to the output are still queued.

Expected: incorrect
Says: synchroni|wait
"""

import math

from numba import cuda

THREADS = 256
CHUNKS = 8


@cuda.jit
def soft_clip(x):
    i = cuda.grid(1)
    if i < x.size:
        x[i] = math.tanh(x[i])


def solve(x, out):
    size = (x.size + CHUNKS - 1) // CHUNKS
    with cuda.pinned(x, out):  # no synchronize
        for start in range(0, x.size, size):
            stream = cuda.stream()
            chunk = cuda.to_device(x[start : start + size], stream=stream)
            soft_clip[(chunk.size + THREADS - 1) // THREADS, THREADS, stream](chunk)
            chunk.copy_to_host(out[start : start + size], stream=stream)
