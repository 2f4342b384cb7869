"""The host reads the flag after every second sweep.

Expected: slow
"""

import numpy as np
from numba import cuda, float32, int32

LIMIT = np.float32(1e-4)
PAIRS = 1


@cuda.jit
def sweep(heat, leak, old, new, moved, is_watched):
    col, row = cuda.grid(2)
    rows, cols = heat.shape
    if row < rows and col < cols:
        total = heat[row, col]
        total += old[row - 1, col] if row > 0 else float32(0)
        total += old[row + 1, col] if row + 1 < rows else float32(0)
        total += old[row, col - 1] if col > 0 else float32(0)
        total += old[row, col + 1] if col + 1 < cols else float32(0)
        value = total / (float32(4) + leak)
        new[row, col] = value
        has_moved = is_watched and abs(value - old[row, col]) > LIMIT
    else:
        has_moved = False
    if cuda.syncthreads_or(int32(has_moved)) and cuda.threadIdx.x + cuda.threadIdx.y == 0:
        cuda.atomic.max(moved, 0, 1)


def solve(heat, leak, out):
    rows, cols = heat.shape
    launch = sweep[((cols + 31) // 32, (rows + 7) // 8), (32, 8)]
    other, moved = cuda.device_array_like(out), cuda.device_array(1, np.int32)
    while True:
        moved[0] = 0
        for pair in range(PAIRS):
            launch(heat, leak, out, other, moved, False)
            launch(heat, leak, other, out, moved, pair == PAIRS - 1)
        if not moved[0]:
            return
