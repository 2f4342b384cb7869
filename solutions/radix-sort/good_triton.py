"""A tile's digits as a matrix of ones and zeros: its sums count them, and its scan ranks them.

Expected: full-marks
"""

import torch
import triton
import triton.language as tl

DIGITS = tl.constexpr(16)
TILE = tl.constexpr(256)


@triton.jit
def load_tile(keys, shift, n):
    i = tl.program_id(0) * TILE + tl.arange(0, TILE)
    key = tl.load(keys + i, mask=i < n, other=0)
    return i, key, tl.where(i < n, (key >> shift) % DIGITS, DIGITS)


@triton.jit(do_not_specialize=["shift", "n", "tiles"])
def count(keys, shift, counts, n, tiles):
    _, _, digit = load_tile(keys, shift, n)
    every = tl.arange(0, DIGITS)
    has = (every[:, None] == digit[None, :]).to(tl.int32)
    tl.store(counts + every * tiles + tl.program_id(0), tl.sum(has, axis=1))


@triton.jit(do_not_specialize=["tiles"])
def scan(counts, totals, tiles):
    row, carried = counts + tl.program_id(0) * tiles, 0
    for first in range(0, tiles, TILE):
        tile = first + tl.arange(0, TILE)
        own = tl.load(row + tile, mask=tile < tiles, other=0)
        tl.store(row + tile, carried + tl.cumsum(own) - own, mask=tile < tiles)
        carried += tl.sum(own)
    tl.store(totals + tl.program_id(0), carried)


@triton.jit(do_not_specialize=["shift", "n", "tiles"])
def move(keys, indices, shift, counts, totals, new_keys, new_indices, n, tiles):
    i, key, digit = load_tile(keys, shift, n)
    every = tl.arange(0, DIGITS)
    total = tl.load(totals + every)
    starts = tl.cumsum(total) - total + tl.load(counts + every * tiles + tl.program_id(0))
    has = (every[:, None] == digit[None, :]).to(tl.int32)
    place = tl.sum(has * (starts[:, None] + tl.cumsum(has, axis=1) - 1), axis=0)
    tl.store(new_keys + place, key, mask=i < n)
    index = tl.load(indices + i, mask=(i < n) & (shift > 0), other=i)
    tl.store(new_indices + place, index, mask=i < n)


def solve(keys, order):
    n = keys.numel()
    tiles = triton.cdiv(n, TILE.value)
    counts, totals = keys.new_empty(DIGITS.value, tiles), keys.new_empty(DIGITS.value)
    source = torch.empty_like(keys), order
    target = torch.empty_like(keys), torch.empty_like(order)
    for shift in range(0, 16, 4):
        current = source[0] if shift > 0 else keys
        count[(tiles,)](current, shift, counts, n, tiles, num_warps=1)
        scan[(DIGITS.value,)](counts, totals, tiles)
        move[(tiles,)](current, source[1], shift, counts, totals, *target, n, tiles, num_warps=1)
        source, target = target, source
