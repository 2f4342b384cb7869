"""One program does the whole backward pass.

Expected: slow
"""

import torch
import triton
import triton.language as tl


@triton.jit
def normalise(x, weight, y, scales, cols, BLOCK: tl.constexpr):
    row, col = tl.program_id(0), tl.arange(0, BLOCK)
    inside = col < cols
    values = tl.load(x + row * cols + col, mask=inside, other=0.0)
    scale = tl.rsqrt(tl.sum(values * values) / cols + 1e-5)
    tl.store(scales + row, scale)
    weights = tl.load(weight + col, mask=inside, other=0.0)
    tl.store(y + row * cols + col, values * scale * weights, mask=inside)


@triton.jit
def gradients(x, weight, scales, dy, dx, dweight, rows, cols, BLOCK: tl.constexpr):
    col = tl.arange(0, BLOCK)
    inside = col < cols
    weights = tl.load(weight + col, mask=inside, other=0.0)
    own_share = tl.zeros((BLOCK,), tl.float32)
    for row in range(tl.program_id(0), rows, tl.num_programs(0)):
        values = tl.load(x + row * cols + col, mask=inside, other=0.0)
        given = tl.load(dy + row * cols + col, mask=inside, other=0.0)
        scale, g = tl.load(scales + row), given * weights
        mean = tl.sum(g * values) / cols
        tl.store(dx + row * cols + col, scale * (g - values * scale * scale * mean), mask=inside)
        own_share += given * values * scale
    tl.atomic_add(dweight + col, own_share, mask=inside)


class RMSNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, weight):
        rows, cols = x.shape
        y, scales = torch.empty_like(x), x.new_empty(rows)
        normalise[(rows,)](x, weight, y, scales, cols, triton.next_power_of_2(cols))
        ctx.save_for_backward(x, weight, scales)
        return y

    @staticmethod
    def backward(ctx, dy):
        x, weight, scales = ctx.saved_tensors
        rows, cols = x.shape
        dx, dweight = torch.empty_like(x), torch.zeros_like(weight)
        grid, block = (1,), triton.next_power_of_2(cols)
        gradients[grid](x, weight, scales, dy, dx, dweight, rows, cols, block)
        return dx, dweight
