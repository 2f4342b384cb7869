"""The largest few. README.md has the lesson."""

from numba import cuda

WARP = 32
WARPS = 4


@cuda.jit
def select(x, out):
    # TODO: pass over this warp's row, with the best so far in the lanes.
    pass


def solve(x, out):
    select[(x.shape[0] + WARPS - 1) // WARPS, (WARP, WARPS)](x, out)
