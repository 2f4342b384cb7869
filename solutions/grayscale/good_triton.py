"""A block of pixels, each as one 32-bit word.

Expected: full-marks
"""

import torch
import triton
import triton.language as tl


@triton.jit
def to_gray(pixels, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    pixel = tl.load(pixels + i, mask=i < n)
    red, green, blue = pixel & 255, (pixel >> 8) & 255, (pixel >> 16) & 255
    tl.store(out + i, (77 * red + 150 * green + 29 * blue + 128) >> 8, mask=i < n)


def solve(image, out):
    n = out.numel()
    to_gray[(triton.cdiv(n, 1024),)](image.view(torch.int32), out, n, BLOCK=1024)
