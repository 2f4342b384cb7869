"""A program adds up a whole tile before its atomics, so it makes fewer of them.

Expected: full-marks
"""

import torch
import triton
import triton.language as tl


@triton.jit
def step(x, sums, gain, bias, out, rows, cols, ADDS_UP: tl.constexpr):
    row = tl.program_id(0) * 64 + tl.arange(0, 64)[:, None]
    col = tl.program_id(1) * 32 + tl.arange(0, 32)
    i, used = row * cols + col[None, :], col < cols
    inside = (row < rows) & used[None, :]
    value = tl.where(
        inside, tl.load(x + i, inside, 0.0) - tl.load(x + col, used, 0.0)[None, :], 0.0
    )
    if ADDS_UP:
        tl.atomic_add(sums + col, tl.sum(value, 0), used, sem="relaxed")
        tl.atomic_add(sums + cols + col, tl.sum(value * value, 0), used, sem="relaxed")
    else:
        mean = tl.load(sums + col, used) / rows
        variance = tl.load(sums + cols + col, used) / rows - mean * mean
        scale = tl.load(gain + col, used) * tl.rsqrt(variance + 1e-5)
        tl.store(out + i, (value - mean) * scale + tl.load(bias + col, used), inside)


def solve(x, gain, bias, out):
    rows, cols = x.shape
    grid = (triton.cdiv(rows, 64), triton.cdiv(cols, 32))
    sums = torch.zeros((2, cols), device=x.device)
    for adds_up in (True, False):
        step[grid](x, sums, gain, bias, out, rows, cols, ADDS_UP=adds_up)
