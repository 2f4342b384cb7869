"""Fuse a chain of operations. README.md has the lesson."""

import torch
import triton
import triton.language as tl


def in_pytorch(x, bias, gate, skip):
    """What solve must compute. It may not call this."""
    h = torch.nn.functional.leaky_relu(x + bias, 0.1)
    y = torch.lerp(skip, h, torch.sigmoid(gate)[:, None])
    return y, y.abs().amax(dim=1)


@triton.jit
def chain(x, bias, gate, skip, y, peak, cols, BLOCK: tl.constexpr):
    # TODO: do all that in_pytorch does.
    pass


def solve(x, bias, gate, skip, y, peak):
    # TODO: choose what each program takes, and launch the kernel.
    pass


if __name__ == "__main__":
    shapes = [(256, 500), (500,), (256,), (256, 500)]
    inputs = [torch.randn(shape, device="cuda") for shape in shapes]
    expected = in_pytorch(*inputs)
    outputs = tuple(map(torch.zeros_like, expected))
    solve(*inputs, *outputs)
    torch.testing.assert_close(outputs, expected)
