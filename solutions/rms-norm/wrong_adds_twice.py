"""The second loop adds x to a residual that already has it.

Expected: wrong-answer
"""

import math

from numba import cuda, float32

EPSILON = float32(1e-6)
WARPS = 4


@cuda.jit(device=True)
def warp_sum(value):
    for distance in (16, 8, 4, 2, 1):
        value += cuda.shfl_xor_sync(0xFFFFFFFF, value, distance)
    return value


@cuda.jit
def add_and_normalise(x, residual, gain, out):
    lane, row = cuda.threadIdx.x, cuda.blockIdx.x * WARPS + cuda.threadIdx.y
    rows, cols = x.shape
    if row >= rows:
        return
    squares = float32(0)
    for col in range(lane, cols, 32):
        total = residual[row, col] + float32(x[row, col])
        residual[row, col] = total
        squares += total * total
    scale = float32(1) / math.sqrt(warp_sum(squares) / float32(cols) + EPSILON)
    for col in range(lane, cols, 32):
        out[row, col] = (residual[row, col] + float32(x[row, col])) * scale * gain[col]


def solve(x, residual, gain, out):
    add_and_normalise[(x.shape[0] + WARPS - 1) // WARPS, (32, WARPS)](x, residual, gain, out)
