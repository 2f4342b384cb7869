"""Both layers in one kernel: each tile of the inner array is used at once, and never stored.

Expected: full-marks
"""

import triton
import triton.language as tl

TILE, WIDE = 32, 64


@triton.jit
def load_tile(matrix, row, col, rows, cols):
    row, col = row[:, None], col[None, :]
    return tl.load(matrix + row * cols + col, mask=(row < rows) & (col < cols), other=0.0)


@triton.jit
def layers(x, w1, b1, w2, b2, out, tokens, width, hidden, TILE: tl.constexpr, WIDE: tl.constexpr):
    row = tl.program_id(0) * TILE + tl.arange(0, TILE)
    col = tl.program_id(1) * WIDE + tl.arange(0, WIDE)
    total = tl.zeros([TILE, WIDE], tl.float32)
    for first in range(0, hidden, TILE):
        unit, z = first + tl.arange(0, TILE), tl.zeros([TILE, TILE], tl.float32)
        for start in range(0, width, TILE):
            i = start + tl.arange(0, TILE)
            left, right = load_tile(x, row, i, tokens, width), load_tile(w1, i, unit, width, hidden)
            z = tl.dot(left, right, z, input_precision="ieee")
        z += tl.load(b1 + unit, mask=unit < hidden, other=0.0)[None, :]
        inner = z * tl.sigmoid(1.5957691 * (z + 0.044715 * z * z * z))  # GELU, with no tanh.
        down = load_tile(w2, unit, col, hidden, width)
        total = tl.dot(inner, down, total, input_precision="ieee")
    total += tl.load(b2 + col, mask=col < width, other=0.0)[None, :]
    row, col = row[:, None], col[None, :]
    tl.store(out + row * width + col, total, mask=(row < tokens) & (col < width))


def solve(x, w1, b1, w2, b2, out):
    tokens, width = x.shape
    grid = triton.cdiv(tokens, TILE), triton.cdiv(width, WIDE)
    layers[grid](x, w1, b1, w2, b2, out, tokens, width, len(b1), TILE, WIDE)
