"""Softmax, a row at a time. README.md has the lesson."""

import torch
import triton
import triton.language as tl


@triton.jit
def softmax(x, temperature, out, cols, BLOCK: tl.constexpr):
    # TODO: load this program's row, and store its softmax.
    pass


def solve(x, temperature, out):
    rows, cols = x.shape
    block = 1  # TODO: a size that holds a row.
    softmax[(rows,)](x, temperature, out, cols, block)


if __name__ == "__main__":
    scores = torch.randn(512, 496, device="cuda")
    solve(scores, 0.7, torch.empty_like(scores))
