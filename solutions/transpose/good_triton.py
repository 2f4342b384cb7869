"""Each program moves one tile. Triton turns it in shared memory, so both sides are coalesced.

Expected: full-marks
"""

import triton
import triton.language as tl

TILE = 64


@triton.jit
def transpose(a, out, rows, cols, TILE: tl.constexpr):
    col = tl.program_id(0) * TILE + tl.arange(0, TILE)[None, :]
    row = tl.program_id(1) * TILE + tl.arange(0, TILE)[:, None]
    inside = (row < rows) & (col < cols)
    tile = tl.load(a + row * cols + col, mask=inside)
    tl.store(out + col * rows + row, tile, mask=inside)


def solve(a, out):
    rows, cols = a.shape
    grid = triton.cdiv(cols, TILE), triton.cdiv(rows, TILE)
    transpose[grid](a, out, rows, cols, TILE)
