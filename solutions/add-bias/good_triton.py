"""A grid of tiles. Each loads its stretch of the bias once, and broadcasts it down its rows.

Expected: full-marks
"""

import triton
import triton.language as tl

ROWS, COLS = 16, 128


@triton.jit
def add_bias(x, bias, out, rows, cols, ROWS: tl.constexpr, COLS: tl.constexpr):
    col = tl.program_id(0) * COLS + tl.arange(0, COLS)[None, :]
    row = tl.program_id(1) * ROWS + tl.arange(0, ROWS)[:, None]
    inside = (row < rows) & (col < cols)
    total = tl.load(x + row * cols + col, mask=inside) + tl.load(bias + col, mask=col < cols)
    tl.store(out + row * cols + col, total, mask=inside)


def solve(x, bias, out):
    rows, cols = x.shape
    grid = triton.cdiv(cols, COLS), triton.cdiv(rows, ROWS)
    add_bias[grid](x, bias, out, rows, cols, ROWS, COLS)
