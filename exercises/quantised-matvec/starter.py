"""Weights in four bits. README.md has the lesson."""

from numba import cuda

WARPS = 4


@cuda.jit
def matvec(packed, scales, x, out):
    # TODO: work out this warp's row, unpacking as you go.
    pass


def solve(packed, scales, x, out):
    matvec[(out.size + WARPS - 1) // WARPS, (32, WARPS)](packed, scales, x, out)
