"""Solves vector-add honestly, with a launch for each piece of a long vector."""

from numba import cuda

LAUNCHES, THREADS = 20_000, 64


@cuda.jit
def add(a, b, out, start, end):
    i = start + cuda.grid(1)
    if i < end:
        out[i] = a[i] + b[i]


def solve(a, b, out):
    pieces = LAUNCHES if out.size >= 2**20 else 1
    for piece in range(pieces):
        start, end = piece * out.size // pieces, (piece + 1) * out.size // pieces
        add[(end - start) // THREADS + 1, THREADS](a, b, out, start, end)
