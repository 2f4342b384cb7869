"""Every value is inserted, and most fall off the end.

Expected: slow
"""

import math

from numba import cuda, float32, uint32

WARP = 32
WARPS = 4
ALL_LANES = 0xFFFFFFFF


@cuda.jit
def select(x, out):
    lane, row = cuda.threadIdx.x, cuda.blockIdx.x * WARPS + cuda.threadIdx.y
    (rows, n), k = x.shape, out.shape[1]
    if row >= rows:
        return
    best = bar = float32(-math.inf)
    for first in range(0, n, WARP):
        value = x[row, first + lane] if first + lane < n else float32(-math.inf)
        waiting = uint32(cuda.ballot_sync(ALL_LANES, value > bar))
        while waiting:
            new = cuda.shfl_sync(ALL_LANES, value, cuda.ffs(waiting) - 1)
            larger = cuda.shfl_up_sync(ALL_LANES, best, 1)
            best = max(best, min(new, larger) if lane > 0 else new)
            waiting &= waiting - 1
    if lane < k:
        out[row, lane] = best


def solve(x, out):
    select[(x.shape[0] + WARPS - 1) // WARPS, (WARP, WARPS)](x, out)
