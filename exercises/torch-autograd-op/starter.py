"""An operation for autograd. README.md has the lesson."""

import torch
import triton
import triton.language as tl

BLOCK = 512


@triton.jit
def values(x, alpha, y, length, BLOCK: tl.constexpr):
    # TODO: write y.
    pass


class Snake(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, alpha):
        # TODO: launch the kernel, and save what backward needs.
        return torch.zeros_like(x)

    @staticmethod
    def backward(ctx, dy):
        # TODO: launch a second kernel, and return the gradients of x and of alpha.
        raise NotImplementedError("Snake.backward is not written yet.")
