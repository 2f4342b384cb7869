"""One band holds the whole batch, so two warps do all the work.

Expected: slow
"""

import math

import numpy as np
from numba import cuda, float32

BAND = 2**20
WARPS = 8
EPSILON = np.float32(1e-5)


@cuda.jit
def add_up(x, sums):
    parts = cuda.shared.array((2, WARPS, 32), float32)
    lane, warp = cuda.threadIdx.x, cuda.threadIdx.y
    col, band = cuda.grid(2)
    rows, cols = x.shape
    if col < cols:
        shift, total, squares = x[0, col], float32(0), float32(0)
        for row in range(band * BAND, min((band + 1) * BAND, rows)):
            value = x[row, col] - shift
            total += value
            squares += value * value
        parts[0, warp, lane], parts[1, warp, lane] = total, squares
    cuda.syncthreads()
    if col < cols and warp < 2:
        joined = float32(0)
        for other in range(WARPS):
            joined += parts[warp, other, lane]
        cuda.atomic.add(sums, (warp, col), joined)


@cuda.jit
def normalise(x, sums, gain, bias, out):
    col, band = cuda.grid(2)
    rows, cols = x.shape
    if col < cols:
        shift, mean = x[0, col], sums[0, col] / float32(rows)
        variance = sums[1, col] / float32(rows) - mean * mean
        scale, offset = gain[col] / math.sqrt(variance + EPSILON), bias[col]
        for row in range(band * BAND, min((band + 1) * BAND, rows)):
            out[row, col] = (x[row, col] - shift - mean) * scale + offset


def solve(x, gain, bias, out):
    rows, cols = x.shape
    blocks = ((cols + 31) // 32, (rows + WARPS * BAND - 1) // (WARPS * BAND))
    sums = cuda.to_device(np.zeros((2, cols), np.float32))
    add_up[blocks, (32, WARPS)](x, sums)
    normalise[blocks, (32, WARPS)](x, sums, gain, bias, out)
