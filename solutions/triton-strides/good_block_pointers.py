"""Block pointers do the strides and the masks.

Expected: full-marks
"""

import triton
import triton.language as tl

TILE = 32


@triton.jit
def square_tile(view, out, rows, cols, row_stride, col_stride, TILE: tl.constexpr):
    corner = (tl.program_id(0) * TILE, tl.program_id(1) * TILE)
    strides = (row_stride, col_stride)
    source = tl.make_block_ptr(view, (rows, cols), strides, corner, (TILE, TILE), (0, 1))
    target = tl.make_block_ptr(out, (rows, cols), (cols, 1), corner, (TILE, TILE), (1, 0))
    values = tl.load(source, boundary_check=(0, 1), padding_option="zero")
    tl.store(target, values * values, boundary_check=(0, 1))


def square(view, out):
    rows, cols = view.shape
    grid = (triton.cdiv(rows, TILE), triton.cdiv(cols, TILE))
    square_tile[grid](view, out, rows, cols, *view.stride(), TILE)
