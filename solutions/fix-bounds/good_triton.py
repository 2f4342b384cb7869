"""Each of a square's four pixels has a mask of its own, since an odd side cuts squares short.

Expected: full-marks
"""

import triton
import triton.language as tl

ROWS, COLS = 4, 32


@triton.jit
def pool(image, out, rows, cols, ROWS: tl.constexpr, COLS: tl.constexpr):
    col = tl.program_id(0) * COLS + tl.arange(0, COLS)[None, :]
    row = tl.program_id(1) * ROWS + tl.arange(0, ROWS)[:, None]
    largest = tl.full([ROWS, COLS], -float("inf"), tl.float32)
    for corner in tl.static_range(4):
        y, x = 2 * row + corner // 2, 2 * col + corner % 2
        pixels = tl.load(image + y * cols + x, mask=(y < rows) & (x < cols), other=-float("inf"))
        largest = tl.maximum(largest, pixels)
    tl.store(out + row * tl.cdiv(cols, 2) + col, largest, mask=(2 * row < rows) & (2 * col < cols))


def solve(image, out):
    grid = triton.cdiv(out.shape[1], COLS), triton.cdiv(out.shape[0], ROWS)
    pool[grid](image, out, *image.shape, ROWS, COLS)
