"""Each device is left with only its own half of the sum.

Expected: wrong-answer
"""

from numba import cuda

THREADS = 256


@cuda.jit
def add(own, other):
    i = cuda.grid(1)
    if i < own.size:
        own[i] += other[i]


def all_reduce(first, second):
    half = (first.size + 1) // 2
    arrays, busy = (first, second), []
    for device, start in enumerate(range(0, first.size, half)):
        with cuda.gpus[device]:
            own = arrays[device][start : start + half]
            other = arrays[1 - device][start : start + half]
            stream, scratch = cuda.stream(), cuda.device_array(own.size, "float32")
            scratch.copy_to_device(other, stream=stream)
            add[(own.size + THREADS - 1) // THREADS, THREADS, stream](own, scratch)
            busy.append((stream, scratch))
    for stream, _ in busy:
        stream.synchronize()
