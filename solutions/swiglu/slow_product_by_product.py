"""Two launches, of which the second gates what the first stored.

Expected: slow
"""

import math

from numba import cuda, float32

TILE = 16


@cuda.jit(device=True)
def element(matrix, row, col):
    rows, cols = matrix.shape
    return matrix[row, col] if row < rows and col < cols else float32(0)


@cuda.jit
def product(x, w, is_up, out):
    x_tile = cuda.shared.array((TILE, TILE), float32)
    w_tile = cuda.shared.array((TILE, TILE), float32)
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

    if row < out.shape[0] and col < out.shape[1]:
        if is_up:
            out[row, col] *= total
        else:
            out[row, col] = total / (float32(1) + math.exp(-total))


def solve(x, w_gate, w_up, out):
    m, n = out.shape
    launch = product[((n + TILE - 1) // TILE, (m + TILE - 1) // TILE), (TILE, TILE)]
    launch(x, w_gate, False, out)
    launch(x, w_up, True, out)
