import torch
import triton  # noqa: F401


class RMSNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, weight):
        # TODO: launch a kernel, and save what backward needs.
        return torch.zeros_like(x)

    @staticmethod
    def backward(ctx, dy):
        # TODO: return the gradients of x and of weight.
        raise NotImplementedError
