"""One kernel stores the sums, and another fetches the rows again.

Expected: slow
"""

from numba import cuda, float32

WARPS = 8


@cuda.jit
def sum_rows(y, dy, totals):
    lane, row = cuda.threadIdx.x, cuda.blockIdx.x * WARPS + cuda.threadIdx.y
    rows, cols = y.shape
    if row >= rows:
        return
    total = float32(0)
    for col in range(lane, cols, 32):
        total += y[row, col] * dy[row, col]
    for distance in (16, 8, 4, 2, 1):
        total += cuda.shfl_xor_sync(0xFFFFFFFF, total, distance)
    if lane == 0:
        totals[row] = total


@cuda.jit
def backward(y, dy, totals, dx):
    row = cuda.blockIdx.x
    total = totals[row]
    for col in range(cuda.threadIdx.x, y.shape[1], 64):
        dx[row, col] = y[row, col] * (dy[row, col] - total)


def solve(y, dy, dx):
    totals = cuda.device_array(len(y), y.dtype)
    sum_rows[(len(y) + WARPS - 1) // WARPS, (32, WARPS)](y, dy, totals)
    backward[len(y), 64](y, dy, totals, dx)
