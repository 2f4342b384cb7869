"""Takes the view to be laid out as out is, and so reads the gaps between its elements.

Expected: out-of-bounds
"""

import triton
import triton.language as tl

TILE = 32


@triton.jit
def square_tile(view, out, rows, cols, row_stride, col_stride, TILE: tl.constexpr):
    row = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    col = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    inside = (row < rows) & (col < cols)
    values = tl.load(view + row * cols + col, mask=inside)
    tl.store(out + row * cols + col, values * values, mask=inside)


def square(view, out):
    rows, cols = view.shape
    grid = (triton.cdiv(rows, TILE), triton.cdiv(cols, TILE))
    square_tile[grid](view, out, rows, cols, *view.stride(), TILE)
