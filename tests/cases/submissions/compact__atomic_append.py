"""Appends by an atomic, which does not keep the order.

Expected: incorrect
"""

from numba import cuda


@cuda.jit
def keep(x, out, count):
    i = cuda.grid(1)
    if i < x.size and x[i] > 0:
        out[cuda.atomic.add(count, 0, 1)] = x[i]


@cuda.jit
def zero(count):
    count[0] = 0


def solve(x, out, count):
    zero[1, 1](count)
    keep[(x.size + 255) // 256, 256](x, out, count)
