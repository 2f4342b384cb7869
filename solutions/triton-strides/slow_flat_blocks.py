"""A block is a piece of one row of out, so in a transposed view it has no two neighbours.

Expected: slow
"""

import triton
import triton.language as tl

TILE = 512


@triton.jit
def square_tile(view, out, rows, cols, row_stride, col_stride, TILE: tl.constexpr):
    row = tl.program_id(0)
    col = tl.program_id(1) * TILE + tl.arange(0, TILE)
    inside = col < cols
    values = tl.load(view + row * row_stride + col * col_stride, mask=inside)
    tl.store(out + row * cols + col, values * values, mask=inside)


def square(view, out):
    rows, cols = view.shape
    grid = (rows, triton.cdiv(cols, TILE))
    square_tile[grid](view, out, rows, cols, *view.stride(), TILE)
