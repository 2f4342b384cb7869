"""Look-back with status and total in one 64-bit word.

Expected: full-marks
"""

import torch
import triton
import triton.language as tl

BLOCK = 2048
OWN, RUNNING = tl.constexpr(1), tl.constexpr(2)


@triton.jit
def scan(x, out, tickets, words, n, BLOCK: tl.constexpr):
    tile = tl.atomic_add(tickets, 1)
    i = tile * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + i, mask=i < n, other=0)
    total = tl.sum(values).to(tl.int64)
    tl.atomic_xchg(words + tile, total * 4 + OWN)

    before, at = tl.zeros_like(total), tile - 1
    while at >= 0:
        word = tl.atomic_add(words + at, 0)
        before += word >> 2
        at = tl.where(word & 3 == RUNNING, -1, at - (word & 3).to(tl.int32))
    tl.atomic_xchg(words + tile, (before + total) * 4 + RUNNING)
    tl.store(out + i, before.to(tl.int32) + tl.cumsum(values), mask=i < n)


def solve(x, out):
    tiles = triton.cdiv(x.numel(), BLOCK)
    words = x.new_zeros(tiles, dtype=torch.int64)
    scan[(tiles,)](x, out, x.new_zeros(1), words, x.numel(), BLOCK)
