"""One kernel, but one product after the other, so x is loaded twice.

Expected: slow
"""

import math

from numba import cuda, float32

TILE = 16


@cuda.jit(device=True)
def element(matrix, row, col):
    rows, cols = matrix.shape
    return matrix[row, col] if row < rows and col < cols else float32(0)


@cuda.jit(device=True)
def product(x, w, x_tile, w_tile):
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    col, row = cuda.grid(2)
    total = float32(0)
    for start in range(0, x.shape[1], TILE):
        x_tile[ty, tx] = element(x, row, start + tx)
        w_tile[ty, tx] = element(w, start + ty, col)
        cuda.syncthreads()
        for i in range(TILE):
            total += x_tile[ty, i] * w_tile[i, tx]
        cuda.syncthreads()
    return total


@cuda.jit
def swiglu(x, w_gate, w_up, out):
    x_tile = cuda.shared.array((TILE, TILE), float32)
    w_tile = cuda.shared.array((TILE, TILE), float32)
    col, row = cuda.grid(2)
    gate, up = product(x, w_gate, x_tile, w_tile), product(x, w_up, x_tile, w_tile)
    if row < out.shape[0] and col < out.shape[1]:
        out[row, col] = gate / (float32(1) + math.exp(-gate)) * up


def solve(x, w_gate, w_up, out):
    m, n = out.shape
    swiglu[((n + TILE - 1) // TILE, (m + TILE - 1) // TILE), (TILE, TILE)](x, w_gate, w_up, out)
