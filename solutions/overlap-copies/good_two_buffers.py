"""Two streams take the chunks in turn, and each uses one buffer again and again.

Expected: full-marks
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
    queues = [(cuda.stream(), cuda.device_array(size, x.dtype)) for _ in range(2)]
    with cuda.pinned(x, out):
        for number, start in enumerate(range(0, x.size, size)):
            stream, buffer = queues[number % 2]
            chunk = buffer[: min(size, x.size - start)]
            chunk.copy_to_device(x[start : start + size], stream=stream)
            soft_clip[(chunk.size + THREADS - 1) // THREADS, THREADS, stream](chunk)
            chunk.copy_to_host(out[start : start + size], stream=stream)
        cuda.synchronize()
