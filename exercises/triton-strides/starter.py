"""Blocks over a strided view. README.md has the lesson."""

import torch
import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def square_block(view, out, n, BLOCK: tl.constexpr):
    # TODO: this is right only for a contiguous view. Follow the strides, in two-dimensional blocks.
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(view + i, mask=i < n)
    tl.store(out + i, values * values, mask=i < n)


def square(view, out):
    n = view.numel()
    square_block[(triton.cdiv(n, BLOCK),)](view, out, n, BLOCK)


if __name__ == "__main__":
    square(torch.ones(512, 256, device="cuda").t(), torch.empty(256, 512, device="cuda"))
