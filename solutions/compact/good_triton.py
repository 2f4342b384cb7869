"""Count what each block keeps, scan the counts, and let each block write from its own start.

Expected: full-marks
"""

import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def count_kept(x, counts, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    kept = tl.load(x + i, mask=i < n, other=0.0) > 0
    tl.store(counts + tl.program_id(0), tl.sum(kept.to(tl.int32)))


@triton.jit
def find_starts(counts, starts, count, blocks, BLOCK: tl.constexpr):
    total = 0
    for first in range(0, blocks, BLOCK):
        i = first + tl.arange(0, BLOCK)
        own = tl.load(counts + i, mask=i < blocks, other=0)
        tl.store(starts + i, total + tl.cumsum(own) - own, mask=i < blocks)
        total += tl.sum(own)
    tl.store(count, total)


@triton.jit
def scatter(x, starts, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + i, mask=i < n, other=0.0)
    kept = values > 0
    places = tl.load(starts + tl.program_id(0)) + tl.cumsum(kept.to(tl.int32)) - 1
    tl.store(out + places, values, mask=kept)


def solve(x, out, count):
    n = x.numel()
    blocks = triton.cdiv(n, BLOCK)
    counts, starts = count.new_empty(blocks), count.new_empty(blocks)
    count_kept[(blocks,)](x, counts, n, BLOCK)
    find_starts[(1,)](counts, starts, count, blocks, BLOCK)
    scatter[(blocks,)](x, starts, out, n, BLOCK)
