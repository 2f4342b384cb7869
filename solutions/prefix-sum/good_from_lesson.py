"""Running totals: scan each block, scan the blocks' totals, and add them back.

Expected: full-marks
"""

import numpy as np
from numba import cuda, int32

WARP = 32
ALL_LANES = 0xFFFFFFFF
THREADS = 256
WARPS = THREADS // WARP


@cuda.jit
def scan_blocks(x, out, totals):
    warp_totals = cuda.shared.array(WARPS, int32)
    i = cuda.grid(1)
    lane, warp = cuda.threadIdx.x % WARP, cuda.threadIdx.x // WARP
    value = x[i] if i < x.size else int32(0)
    for offset in (1, 2, 4, 8, 16):
        below = cuda.shfl_up_sync(ALL_LANES, value, offset)
        if lane >= offset:
            value = int32(value + below)
    if lane == WARP - 1:
        warp_totals[warp] = value
    cuda.syncthreads()
    for earlier in range(warp):
        value = int32(value + warp_totals[earlier])
    if i < x.size:
        out[i] = value
    if cuda.threadIdx.x == THREADS - 1:
        totals[cuda.blockIdx.x] = value


@cuda.jit
def add_earlier(totals, out):
    i = cuda.grid(1) + THREADS
    if i < out.size:
        out[i] += totals[cuda.blockIdx.x]


def solve(x, out):
    blocks = (x.size + THREADS - 1) // THREADS
    totals = cuda.device_array(blocks, np.int32)
    scan_blocks[blocks, THREADS](x, out, totals)
    if blocks > 1:
        solve(totals, totals)
        add_earlier[blocks - 1, THREADS](totals, out)
