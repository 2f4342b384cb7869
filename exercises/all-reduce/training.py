"""Gives each device its gradients, calls all_reduce, and fetches what each is left with."""

import submission
from numba import cuda


def solve(gradients, rounds, out):
    streams, arrays = [], []
    for device in range(2):
        with cuda.gpus[device]:
            streams.append(cuda.stream())
            arrays.append(cuda.device_array(gradients.shape[1], "float32"))
            arrays[device].copy_to_device(gradients[device], stream=streams[device])
    for stream in streams:
        stream.synchronize()

    for _ in range(rounds):
        with cuda.gpus[0]:
            submission.all_reduce(*arrays)

    for device in range(2):
        with cuda.gpus[device]:
            arrays[device].copy_to_host(out[device], stream=streams[device])
    for stream in streams:
        stream.synchronize()
