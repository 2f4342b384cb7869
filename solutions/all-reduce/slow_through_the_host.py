"""Both arrays go down to the host, and up to the other device.

Expected: slow
"""

from numba import cuda

THREADS = 256


@cuda.jit
def add(own, other):
    i = cuda.grid(1)
    if i < own.size:
        own[i] += other[i]


def all_reduce(first, second):
    with cuda.gpus[1]:
        for_first = second.copy_to_host()
    for_second = first.copy_to_host()
    for device, (own, other) in enumerate([(first, for_first), (second, for_second)]):
        with cuda.gpus[device]:
            add[(own.size + THREADS - 1) // THREADS, THREADS](own, cuda.to_device(other))
            cuda.synchronize()
