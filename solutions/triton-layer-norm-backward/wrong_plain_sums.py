"""Programs add to the outputs with a load and a store, and overwrite each other.

Expected: race
"""

import triton
import triton.language as tl

ROWS_EACH = 16


@triton.jit
def row_gradients(x, weight, mean, scale, dy, dx, dweight, dbias, rows, cols, BLOCK: tl.constexpr):
    col = tl.arange(0, BLOCK)
    inside = col < cols
    weights = tl.load(weight + col, mask=inside, other=0.0)
    for_weight, for_bias = tl.zeros((BLOCK,), tl.float32), tl.zeros((BLOCK,), tl.float32)
    for row in range(tl.program_id(0), rows, tl.num_programs(0)):
        values = tl.load(x + row * cols + col, mask=inside, other=0.0)
        given = tl.load(dy + row * cols + col, mask=inside, other=0.0)
        row_scale = tl.load(scale + row)
        normal, g = (values - tl.load(mean + row)) * row_scale, given * weights
        shared = (tl.sum(g) + normal * tl.sum(g * normal)) / cols
        tl.store(dx + row * cols + col, row_scale * (g - shared), mask=inside)
        for_weight += given * normal
        for_bias += given
    tl.store(dweight + col, tl.load(dweight + col, inside, 0.0) + for_weight, inside)
    tl.store(dbias + col, tl.load(dbias + col, inside, 0.0) + for_bias, inside)


def solve(x, weight, mean, scale, dy, dx, dweight, dbias):
    rows, cols = x.shape
    count, block = triton.cdiv(rows, ROWS_EACH), triton.next_power_of_2(cols)
    dweight.zero_()
    dbias.zero_()
    row_gradients[(count,)](x, weight, mean, scale, dy, dx, dweight, dbias, rows, cols, block)
