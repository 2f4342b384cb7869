"""Takes no row to be longer than a warp.

Expected: wrong-answer
"""

from numba import cuda, float32

WARPS = 8


@cuda.jit
def multiply(starts, columns, values, x, y):
    lane, row = cuda.threadIdx.x, cuda.blockIdx.x * WARPS + cuda.threadIdx.y
    if row >= y.size:
        return
    total = float32(0)
    for i in range(starts[row] + lane, min(starts[row + 1], starts[row] + 32), 32):
        total += values[i] * x[columns[i]]
    for distance in (16, 8, 4, 2, 1):
        total += cuda.shfl_down_sync(0xFFFFFFFF, total, distance)
    if lane == 0:
        y[row] = total


def solve(starts, columns, values, x, y):
    multiply[(y.size + WARPS - 1) // WARPS, (32, WARPS)](starts, columns, values, x, y)
