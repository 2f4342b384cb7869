"""Avoids the masked load, by copying the matrix into one that is a whole number of blocks.

Expected: slow
"""

import triton
import triton.language as tl

ROWS, COLS = 4, 128


@triton.jit
def summarise(prices, lowest, mean, rows, cols, width, ROWS: tl.constexpr, COLS: tl.constexpr):
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    least = tl.full((ROWS, COLS), float("inf"), tl.float32)
    total = tl.zeros((ROWS, COLS), tl.float32)
    for start in range(0, cols, COLS):
        col = start + tl.arange(0, COLS)[None, :]
        block = tl.load(prices + row[:, None] * width + col)
        least = tl.minimum(least, tl.where(col < cols, block, float("inf")))
        total += block
    tl.store(lowest + row, tl.min(least, axis=1), mask=row < rows)
    tl.store(mean + row, tl.sum(total, axis=1) / cols, mask=row < rows)


def solve(prices, lowest, mean):
    rows, cols = prices.shape
    programs, width = triton.cdiv(rows, ROWS), triton.cdiv(cols, COLS) * COLS
    padded = prices.new_zeros(programs * ROWS, width)
    padded[:rows, :cols] = prices
    summarise[(programs,)](padded, lowest, mean, rows, cols, width, ROWS, COLS)
