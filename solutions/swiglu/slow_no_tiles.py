"""Fused, but every thread reads its own row and columns from global memory.

Expected: slow
"""

import math

from numba import cuda, float32

TILE = 16


@cuda.jit
def swiglu(x, w_gate, w_up, out):
    col, row = cuda.grid(2)
    if row < out.shape[0] and col < out.shape[1]:
        gate, up = float32(0), float32(0)
        for i in range(x.shape[1]):
            gate += x[row, i] * w_gate[i, col]
            up += x[row, i] * w_up[i, col]
        out[row, col] = gate / (float32(1) + math.exp(-gate)) * up


def solve(x, w_gate, w_up, out):
    m, n = out.shape
    swiglu[((n + TILE - 1) // TILE, (m + TILE - 1) // TILE), (TILE, TILE)](x, w_gate, w_up, out)
