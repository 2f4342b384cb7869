"""One kernel goes along the rows for dx, and another reads everything again, down the columns.

Expected: slow
"""

import triton
import triton.language as tl

TILE = 32


@triton.jit
def along_rows(x, weight, mean, scale, dy, dx, cols, BLOCK: tl.constexpr):
    row, col = tl.program_id(0), tl.arange(0, BLOCK)
    place, inside, row_scale = row * cols + col, col < cols, tl.load(scale + row)
    normal = (tl.load(x + place, inside, 0.0) - tl.load(mean + row)) * row_scale
    g = tl.load(dy + place, inside, 0.0) * tl.load(weight + col, inside, 0.0)
    shared = (tl.sum(g) + normal * tl.sum(g * normal)) / cols
    tl.store(dx + place, row_scale * (g - shared), inside)


@triton.jit
def down_columns(x, mean, scale, dy, dweight, dbias, rows, cols, TILE: tl.constexpr):
    col = tl.program_id(0) * TILE + tl.arange(0, TILE)
    for_weight, for_bias = tl.zeros((TILE, TILE), tl.float32), tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, rows, TILE):
        row = start + tl.arange(0, TILE)[:, None]
        place, inside = row * cols + col[None, :], (row < rows) & (col[None, :] < cols)
        centred = tl.load(x + place, inside, 0.0) - tl.load(mean + row, row < rows, 0.0)
        given = tl.load(dy + place, inside, 0.0)
        for_weight += given * centred * tl.load(scale + row, row < rows, 0.0)
        for_bias += given
    tl.store(dweight + col, tl.sum(for_weight, axis=0), col < cols)
    tl.store(dbias + col, tl.sum(for_bias, axis=0), col < cols)


def solve(x, weight, mean, scale, dy, dx, dweight, dbias):
    rows, cols = x.shape
    along_rows[(rows,)](x, weight, mean, scale, dy, dx, cols, triton.next_power_of_2(cols))
    down_columns[(triton.cdiv(cols, TILE),)](x, mean, scale, dy, dweight, dbias, rows, cols, TILE)
