"""Tiles of 128 by 128, as for a real card. The speed size must give every SM one.

Expected: full-marks
"""

import triton
import triton.language as tl

TILE, DEPTH = 128, 16


@triton.jit
def matmul(a, b, out, m, k, n, TILE: tl.constexpr, DEPTH: tl.constexpr):
    row = tl.program_id(1) * TILE + tl.arange(0, TILE)[:, None]
    col = tl.program_id(0) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros([TILE, TILE], tl.float32)
    for start in range(0, k, DEPTH):
        i = start + tl.arange(0, DEPTH)
        left = tl.load(a + row * k + i[None, :], mask=(row < m) & (i[None, :] < k), other=0.0)
        right = tl.load(b + i[:, None] * n + col, mask=(i[:, None] < k) & (col < n), other=0.0)
        # By default, tl.dot rounds float32 to the 10 bits that tensor cores take.
        total = tl.dot(left, right, total, input_precision="ieee")
    tl.store(out + row * n + col, total, mask=(row < m) & (col < n))


def solve(a, b, out):
    (m, k), n = a.shape, b.shape[1]
    matmul[triton.cdiv(n, TILE), triton.cdiv(m, TILE)](a, b, out, m, k, n, TILE, DEPTH)
