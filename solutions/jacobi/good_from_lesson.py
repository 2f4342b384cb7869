"""Jacobi's method, asking only after every eighth sweep whether anything still moves.

Expected: full-marks
"""

import numpy as np
from numba import cuda, float32

LIMIT = 1e-4
SWEEPS = 8  # Even, so that the last sweep writes into out.


@cuda.jit
def sweep(heat, leak, old, new, moved, report):
    c, r = cuda.grid(2)
    rows, cols = heat.shape
    if r >= rows or c >= cols:
        return
    total = heat[r, c]
    if r > 0:
        total += old[r - 1, c]
    if r + 1 < rows:
        total += old[r + 1, c]
    if c > 0:
        total += old[r, c - 1]
    if c + 1 < cols:
        total += old[r, c + 1]
    value = total / (float32(4) + float32(leak))
    new[r, c] = value
    if report and abs(value - old[r, c]) > float32(LIMIT):
        cuda.atomic.max(moved, 0, 1)


def solve(heat, leak, out):
    rows, cols = heat.shape
    blocks, threads = ((cols + 31) // 32, (rows + 7) // 8), (32, 8)
    old, new = out, cuda.device_array_like(out)
    moved = cuda.device_array(1, np.int32)
    going = True
    while going:
        moved[0] = 0
        for i in range(SWEEPS):
            sweep[blocks, threads](heat, leak, old, new, moved, i == SWEEPS - 1)
            old, new = new, old
        going = moved[0] > 0
