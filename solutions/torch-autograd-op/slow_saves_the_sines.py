"""Keeps a matrix of sines from the forward pass until the backward one.

Expected: slow
"""

import torch
import triton
import triton.language as tl

BLOCK = 512


@triton.jit
def values(x, alpha, y, sines, length, BLOCK: tl.constexpr):
    channel, t = tl.program_id(0), tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    a, place = tl.load(alpha + channel), channel * length + t
    signal = tl.load(x + place, mask=t < length, other=0.0)
    sine = tl.sin(a * signal)
    tl.store(sines + place, sine, mask=t < length)
    tl.store(y + place, signal + sine * sine / a, mask=t < length)


@triton.jit
def gradients(x, alpha, sines, dy, dx, dalpha, length, BLOCK: tl.constexpr):
    channel = tl.program_id(0)
    a, sums = tl.load(alpha + channel), tl.zeros((BLOCK,), tl.float32)
    for start in range(0, length, BLOCK):
        t = start + tl.arange(0, BLOCK)
        place = channel * length + t
        signal = tl.load(x + place, mask=t < length, other=0.0)
        given = tl.load(dy + place, mask=t < length, other=0.0)
        sine = tl.load(sines + place, mask=t < length, other=0.0)
        slope = tl.sin(2 * a * signal)
        tl.store(dx + place, given * (1 + slope), mask=t < length)
        sums += given * (signal * slope - sine * sine / a)
    tl.store(dalpha + channel, tl.sum(sums) / a)


class Snake(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, alpha):
        channels, length = x.shape
        y, sines = torch.empty_like(x), torch.empty_like(x)
        values[channels, triton.cdiv(length, BLOCK)](x, alpha, y, sines, length, BLOCK)
        ctx.save_for_backward(x, alpha, sines)
        return y

    @staticmethod
    def backward(ctx, dy):
        x, alpha, sines = ctx.saved_tensors
        channels, length = x.shape
        dx, dalpha = torch.empty_like(x), torch.empty_like(alpha)
        gradients[(channels,)](x, alpha, sines, dy.contiguous(), dx, dalpha, length, BLOCK)
        return dx, dalpha
