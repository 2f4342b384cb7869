"""Treats softmax as if each output had only its own score.

Expected: wrong-answer
"""

from numba import cuda, float32

WARPS = 8


@cuda.jit
def backward(y, dy, dx):
    lane, row = cuda.threadIdx.x, cuda.blockIdx.x * WARPS + cuda.threadIdx.y
    rows, cols = y.shape
    if row >= rows:
        return
    for col in range(lane, cols, 32):
        dx[row, col] = y[row, col] * (float32(1) - y[row, col]) * dy[row, col]


def solve(y, dy, dx):
    backward[(len(y) + WARPS - 1) // WARPS, (32, WARPS)](y, dy, dx)
