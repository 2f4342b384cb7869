"""One kernel for both passes, told which way to step.

Expected: full-marks
"""

import torch
import triton
import triton.language as tl


@triton.jit
def blur(image, weights, out, rows, cols, DOWN: tl.constexpr, BLOCK: tl.constexpr):
    row, col = tl.program_id(1), tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    total = tl.zeros([BLOCK], tl.float32)
    for tap in tl.static_range(13):
        y, x = row + (tap - 6) * DOWN, col + (tap - 6) * (1 - DOWN)
        inside = (y >= 0) & (y < rows) & (x >= 0) & (x < cols)
        total += tl.load(weights + tap) * tl.load(image + y * cols + x, mask=inside, other=0.0)
    tl.store(out + row * cols + col, total, mask=col < cols)


def solve(image, weights, out):
    rows, cols = image.shape
    grid, across = (triton.cdiv(cols, 256), rows), torch.empty_like(image)
    blur[grid](image, weights, across, rows, cols, DOWN=0, BLOCK=256)
    blur[grid](across, weights, out, rows, cols, DOWN=1, BLOCK=256)
