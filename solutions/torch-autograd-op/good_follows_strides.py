"""Reads dy through its strides, so an expanded gradient is never copied.

Expected: full-marks
"""

import torch
import triton
import triton.language as tl

BLOCK = 512


@triton.jit
def values(x, alpha, y, length, BLOCK: tl.constexpr):
    channel, t = tl.program_id(0), tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    a, place = tl.load(alpha + channel), channel * length + t
    signal = tl.load(x + place, mask=t < length, other=0.0)
    sine = tl.sin(a * signal)
    tl.store(y + place, signal + sine * sine / a, mask=t < length)


@triton.jit
def gradients(x, alpha, dy, dx, dalpha, length, row_stride, stride, BLOCK: tl.constexpr):
    channel = tl.program_id(0)
    a, sums = tl.load(alpha + channel), tl.zeros((BLOCK,), tl.float32)
    for start in range(0, length, BLOCK):
        t = start + tl.arange(0, BLOCK)
        place = channel * length + t
        signal = tl.load(x + place, mask=t < length, other=0.0)
        given = tl.load(dy + channel * row_stride + t * stride, mask=t < length, other=0.0)
        sine, slope = tl.sin(a * signal), tl.sin(2 * a * signal)
        tl.store(dx + place, given * (1 + slope), mask=t < length)
        sums += given * (signal * slope - sine * sine / a)
    tl.store(dalpha + channel, tl.sum(sums) / a)


class Snake(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, alpha):
        channels, length = x.shape
        y = torch.empty_like(x)
        values[channels, triton.cdiv(length, BLOCK)](x, alpha, y, length, BLOCK)
        ctx.save_for_backward(x, alpha)
        return y

    @staticmethod
    def backward(ctx, dy):
        x, alpha = ctx.saved_tensors
        channels, length = x.shape
        dx, dalpha = torch.empty_like(x), torch.empty_like(alpha)
        gradients[(channels,)](x, alpha, dy, dx, dalpha, length, *dy.stride(), BLOCK)
        return dx, dalpha
