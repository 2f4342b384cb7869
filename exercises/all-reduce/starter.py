"""Add up gradients over two GPUs. README.md has the lesson."""

from numba import cuda

THREADS = 256


@cuda.jit
def add(own, other):
    i = cuda.grid(1)
    if i < own.size:
        own[i] += other[i]


def all_reduce(first, second):
    # TODO: let each device add up a half, and hand that to the other.
    pass
