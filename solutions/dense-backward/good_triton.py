"""A transpose is only a swap of strides, and db is a product with a row of ones.

Expected: full-marks
"""

import torch
import triton
import triton.language as tl


@triton.jit
def product(a, b, out, rows, cols, depth, a_down, a_across, b_down, b_across, TILE: tl.constexpr):
    row = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    col = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros([TILE, TILE], tl.float32)
    for start in range(0, depth, TILE):
        across, down = start + tl.arange(0, TILE)[None, :], start + tl.arange(0, TILE)[:, None]
        left = tl.load(a + row * a_down + across * a_across, (row < rows) & (across < depth), 0.0)
        right = tl.load(b + down * b_down + col * b_across, (down < depth) & (col < cols), 0.0)
        total = tl.dot(left, right, total, input_precision="tf32x3")
    tl.store(out + row * cols + col, total, (row < rows) & (col < cols))


def solve(x, w, dy, dx, dw, db):
    ones = torch.ones((1, len(dy)), device=dy.device)
    for a, b, out in [(dy, w.T, dx), (x.T, dy, dw), (ones, dy, db[None])]:
        grid = [triton.cdiv(extent, 32) for extent in out.shape]
        product[grid](a, b, out, *out.shape, len(b), *a.stride(), *b.stride(), TILE=32)
