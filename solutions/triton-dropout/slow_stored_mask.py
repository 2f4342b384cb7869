"""One kernel writes a mask, and another reads it.

Expected: slow
"""

import torch
import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def draw(mask, p, seed, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(mask + i, tl.rand(seed, i) >= p, mask=i < n)


@triton.jit
def dropout(x, p, mask, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    keep = tl.load(mask + i, mask=i < n, other=0)
    values = tl.load(x + i, mask=i < n)
    tl.store(out + i, tl.where(keep, values / (1 - p), 0.0), mask=i < n)


def solve(x, p, seed, out):
    n = x.numel()
    grid, mask = (triton.cdiv(n, BLOCK),), torch.empty(n, dtype=torch.bool, device=x.device)
    draw[grid](mask, p, seed, n, BLOCK)
    dropout[grid](x, p, mask, out, n, BLOCK)
