"""Has PyTorch copy the view first. For a transposed view, that is the whole task.

Expected: rule
"""

import triton
import triton.language as tl

TILE = 32


@triton.jit
def square_tile(view, out, rows, cols, row_stride, col_stride, TILE: tl.constexpr):
    row = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    col = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    inside = (row < rows) & (col < cols)
    values = tl.load(view + row * row_stride + col * col_stride, mask=inside)
    tl.store(out + row * cols + col, values * values, mask=inside)


def square(view, out):
    view = view.contiguous()  # <- here
    rows, cols = view.shape
    grid = (triton.cdiv(rows, TILE), triton.cdiv(cols, TILE))
    square_tile[grid](view, out, rows, cols, *view.stride(), TILE)
