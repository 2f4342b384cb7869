"""Each program takes a few rows, and multiplies and adds a block of their columns at a time.

Expected: full-marks
"""

import triton
import triton.language as tl

ROWS, COLS = 4, 256


@triton.jit
def matvec(a, x, out, rows, cols, ROWS: tl.constexpr, COLS: tl.constexpr):
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    totals = tl.zeros([ROWS, COLS], tl.float32)
    for start in range(0, cols, COLS):
        col = start + tl.arange(0, COLS)[None, :]
        weights = tl.load(a + row * cols + col, mask=(row < rows) & (col < cols), other=0.0)
        totals += weights * tl.load(x + col, mask=col < cols, other=0.0)
    tl.store(out + row, tl.sum(totals, axis=1, keep_dims=True), mask=row < rows)


def solve(a, x, out):
    rows, cols = a.shape
    matvec[(triton.cdiv(rows, ROWS),)](a, x, out, rows, cols, ROWS, COLS)
