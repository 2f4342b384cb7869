"""Reduce-scatter and then all-gather, with a half and a stream for each device.

Expected: full-marks
"""

from numba import cuda

THREADS = 256


@cuda.jit
def add(own, other):
    i = cuda.grid(1)
    if i < own.size:
        own[i] += other[i]


def all_reduce(first, second):
    middle = (first.size + 1) // 2
    shares = [(0, first[:middle], second[:middle])]
    if middle < first.size:
        shares.append((1, second[middle:], first[middle:]))

    streams, scratch = [], []
    for device, own, other in shares:
        with cuda.gpus[device]:
            streams.append(cuda.stream())
            scratch.append(cuda.device_array(own.size, "float32", stream=streams[device]))
            scratch[device].copy_to_device(other, stream=streams[device])
    for device, own, _ in shares:
        with cuda.gpus[device]:
            blocks = (own.size + THREADS - 1) // THREADS
            add[blocks, THREADS, streams[device]](own, scratch[device])
    # Each stream touches only its own share of both arrays, so the two never meet.
    for device, own, other in shares:
        with cuda.gpus[device]:
            other.copy_to_device(own, stream=streams[device])
    for stream in streams:
        stream.synchronize()
