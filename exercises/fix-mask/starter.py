"""Mend the masks. README.md has the lesson."""

import triton
import triton.language as tl

ROWS, COLS = 4, 128


@triton.jit
def summarise(prices, lowest, mean, rows, cols, ROWS: tl.constexpr, COLS: tl.constexpr):
    # TODO: this is right only when the matrix is a whole number of blocks. Mend it.
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    least = tl.full((ROWS, COLS), float("inf"), tl.float32)
    total = tl.zeros((ROWS, COLS), tl.float32)
    for start in range(0, cols, COLS):
        col = start + tl.arange(0, COLS)[None, :]
        inside = col < cols
        block = tl.load(prices + row[:, None] * cols + col, mask=inside, other=0.0)
        least = tl.minimum(least, block)
        total += block
    tl.store(lowest + row, tl.min(least, axis=1), mask=row < rows)
    tl.store(mean + row, tl.sum(total, axis=1) / cols)


def solve(prices, lowest, mean):
    rows, cols = prices.shape
    summarise[(triton.cdiv(rows, ROWS),)](prices, lowest, mean, rows, cols, ROWS, COLS)
