"""A large gate gives infinity over infinity.

Expected: wrong-answer
"""

import math

from numba import cuda, float32

TILE = 16


@cuda.jit(device=True)
def element(matrix, row, col):
    rows, cols = matrix.shape
    return matrix[row, col] if row < rows and col < cols else float32(0)


@cuda.jit
def swiglu(x, w_gate, w_up, out):
    x_tile = cuda.shared.array((TILE, TILE), float32)
    gate_tile = cuda.shared.array((TILE, TILE), float32)
    up_tile = cuda.shared.array((TILE, TILE), float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    col, row = cuda.grid(2)

    gate, up = float32(0), float32(0)
    for start in range(0, x.shape[1], TILE):
        x_tile[ty, tx] = element(x, row, start + tx)
        gate_tile[ty, tx] = element(w_gate, start + ty, col)
        up_tile[ty, tx] = element(w_up, start + ty, col)
        cuda.syncthreads()
        for i in range(TILE):
            gate += x_tile[ty, i] * gate_tile[i, tx]
            up += x_tile[ty, i] * up_tile[i, tx]
        cuda.syncthreads()

    if row < out.shape[0] and col < out.shape[1]:
        out[row, col] = gate * math.exp(gate) / (float32(1) + math.exp(gate)) * up


def solve(x, w_gate, w_up, out):
    m, n = out.shape
    swiglu[((n + TILE - 1) // TILE, (m + TILE - 1) // TILE), (TILE, TILE)](x, w_gate, w_up, out)
