"""RMS norm with the residual. README.md has the lesson."""

from numba import cuda, float32

EPSILON = float32(1e-6)
WARPS = 4


@cuda.jit
def add_and_normalise(x, residual, gain, out):
    # TODO: update this warp's row of residual, and write its row of out.
    pass


def solve(x, residual, gain, out):
    add_and_normalise[(x.shape[0] + WARPS - 1) // WARPS, (32, WARPS)](x, residual, gain, out)
