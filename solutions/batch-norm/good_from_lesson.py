"""Batch normalisation: bands of rows add up sums measured from row 0, then normalise.

Expected: full-marks
"""

import math

import numpy as np
from numba import cuda, float32

EPSILON = 1e-5
WARPS = 8
BAND = 128


@cuda.jit
def add_up(x, sums):
    parts = cuda.shared.array((2, WARPS, 32), float32)
    lane, warp = cuda.threadIdx.x, cuda.threadIdx.y
    col, top = cuda.blockIdx.x * 32 + lane, cuda.blockIdx.y * BAND
    total = squares = float32(0)
    if col < x.shape[1]:
        origin = x[0, col]
        for row in range(top + warp, min(top + BAND, x.shape[0]), WARPS):
            distance = x[row, col] - origin
            total += distance
            squares += distance * distance
    parts[0, warp, lane] = total
    parts[1, warp, lane] = squares
    cuda.syncthreads()
    if warp < 2 and col < x.shape[1]:
        joined = float32(0)
        for other in range(WARPS):
            joined += parts[warp, other, lane]
        cuda.atomic.add(sums, (warp, col), joined)


@cuda.jit
def normalise(x, sums, gain, bias, out):
    col, top = cuda.grid(2)[0], cuda.blockIdx.y * BAND
    rows, cols = x.shape
    if col >= cols:
        return
    origin, offset = x[0, col], bias[col]
    mean = sums[0, col] / float32(rows)
    variance = sums[1, col] / float32(rows) - mean * mean
    scale = gain[col] / math.sqrt(variance + float32(EPSILON))
    for row in range(top + cuda.threadIdx.y, min(top + BAND, rows), WARPS):
        out[row, col] = (x[row, col] - origin - mean) * scale + offset


def solve(x, gain, bias, out):
    rows, cols = x.shape
    blocks, threads = ((cols + 31) // 32, (rows + BAND - 1) // BAND), (32, WARPS)
    sums = cuda.to_device(np.zeros((2, cols), np.float32))
    add_up[blocks, threads](x, sums)
    normalise[blocks, threads](x, sums, gain, bias, out)
