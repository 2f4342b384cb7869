"""A warp finds its row's sum, and writes the row while it is in the cache."""

from numba import cuda, float32

WARPS = 8


@cuda.jit
def backward(y, dy, dx):
    lane, row = cuda.threadIdx.x, cuda.blockIdx.x * WARPS + cuda.threadIdx.y
    rows, cols = y.shape
    if row >= rows:
        return
    total = float32(0)
    for col in range(lane, cols, 32):
        total += y[row, col] * dy[row, col]
    for distance in (16, 8, 4, 2, 1):
        total += cuda.shfl_xor_sync(0xFFFFFFFF, total, distance)
    for col in range(lane, cols, 32):
        dx[row, col] = y[row, col] * (dy[row, col] - total)


def solve(y, dy, dx):
    backward[(len(y) + WARPS - 1) // WARPS, (32, WARPS)](y, dy, dx)
