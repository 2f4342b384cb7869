"""One kernel for both layers: a tiled product with the bias, and GELU if it is asked for.

Expected: full-marks
"""

import triton
import triton.language as tl

TILE, DEPTH = 32, 16


@triton.jit
def gelu(z):
    # 0.5 * (1 + tanh(u)) is sigmoid(2 * u), and 1.5957691 is 2 * sqrt(2 / pi).
    return z * tl.sigmoid(1.5957691 * (z + 0.044715 * z * z * z))


@triton.jit
def linear(x, w, bias, out, m, k, n, GELU: tl.constexpr, TILE: tl.constexpr, DEPTH: tl.constexpr):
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
    if GELU:
        total = gelu(total)
    tl.store(out + row * n + col, total, mask=(row < m) & (col < n))


def layer(x, w, bias, out, with_gelu):
    (m, k), n = x.shape, w.shape[1]
    grid = triton.cdiv(n, TILE), triton.cdiv(m, TILE)
    linear[grid](x, w, bias, out, m, k, n, with_gelu, TILE, DEPTH)


def solve(x, w1, b1, w2, b2, out):
    hidden = x.new_empty(len(x), len(b1))
    layer(x, w1, b1, hidden, with_gelu=True)
    layer(hidden, w2, b2, out, with_gelu=False)
