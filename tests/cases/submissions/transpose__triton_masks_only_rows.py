"""The mask leaves out the columns.

Expected: out-of-bounds
Says: mask
"""

import triton
import triton.language as tl

TILE = 16  # One element for each thread of 8 warps, as the budget on sectors assumes.


@triton.jit
def transpose(a, out, rows, cols, TILE: tl.constexpr):
    col = tl.program_id(0) * TILE + tl.arange(0, TILE)[None, :]
    row = tl.program_id(1) * TILE + tl.arange(0, TILE)[:, None]
    inside = row < rows
    tile = tl.load(a + row * cols + col, mask=inside)  # <- here
    tl.store(out + col * rows + row, tile, mask=inside)


def solve(a, out):
    rows, cols = a.shape
    grid = triton.cdiv(cols, TILE), triton.cdiv(rows, TILE)
    transpose[grid](a, out, rows, cols, TILE, num_warps=8)
