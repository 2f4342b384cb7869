"""A tiled product, which adds the bias and applies ReLU before it stores each tile.

Expected: full-marks
"""

import triton
import triton.language as tl

TILE, DEPTH = 64, 16


@triton.jit
def dense(x, w, bias, out, m, k, n, TILE: tl.constexpr, DEPTH: tl.constexpr):
    row = tl.program_id(1) * TILE + tl.arange(0, TILE)[:, None]
    col = tl.program_id(0) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros([TILE, TILE], tl.float32)
    for start in range(0, k, DEPTH):
        i = start + tl.arange(0, DEPTH)
        left = tl.load(x + row * k + i[None, :], mask=(row < m) & (i[None, :] < k), other=0.0)
        right = tl.load(w + i[:, None] * n + col, mask=(i[:, None] < k) & (col < n), other=0.0)
        # By default, tl.dot rounds float32 to the 10 bits that tensor cores take.
        total = tl.dot(left, right, total, input_precision="ieee")
    total += tl.load(bias + col, mask=col < n)
    tl.store(out + row * n + col, tl.maximum(total, 0.0), mask=(row < m) & (col < n))


def solve(x, w, bias, out):
    (m, k), n = x.shape, w.shape[1]
    dense[triton.cdiv(n, TILE), triton.cdiv(m, TILE)](x, w, bias, out, m, k, n, TILE, DEPTH)
