"""One kernel adds, and another normalises.

Expected: slow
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
def add(x, residual):
    i = cuda.grid(1)
    if i < x.size:
        residual[i] += float32(x[i])


@cuda.jit
def normalise(residual, gain, out):
    lane, row = cuda.threadIdx.x, cuda.blockIdx.x * WARPS + cuda.threadIdx.y
    rows, cols = out.shape
    if row >= rows:
        return
    squares = float32(0)
    for col in range(lane, cols, 32):
        squares += residual[row, col] * residual[row, col]
    scale = float32(1) / math.sqrt(warp_sum(squares) / float32(cols) + EPSILON)
    for col in range(lane, cols, 32):
        out[row, col] = residual[row, col] * scale * gain[col]


def solve(x, residual, gain, out):
    add[(x.size + 255) // 256, 256](x.ravel(), residual.ravel())
    normalise[(x.shape[0] + WARPS - 1) // WARPS, (32, WARPS)](residual, gain, out)
