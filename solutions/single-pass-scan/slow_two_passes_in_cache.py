"""Two passes over one piece after another, so that the second finds its piece in L2.

Expected: slow
"""

import triton
import triton.language as tl

BLOCK = 1024
BLOCKS = 256  # Of one piece.


@triton.jit
def add_blocks(x, totals, start, n, BLOCK: tl.constexpr):
    i = start + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(totals + tl.program_id(0), tl.sum(tl.load(x + i, mask=i < n, other=0)))


@triton.jit
def scan_blocks(x, totals, out, start, n, BLOCK: tl.constexpr, BLOCKS: tl.constexpr):
    block, blocks = tl.program_id(0), tl.arange(0, BLOCKS)
    i = start + block * BLOCK + tl.arange(0, BLOCK)
    before = tl.load(out + start - 1, mask=start > 0, other=0)
    before += tl.sum(tl.load(totals + blocks, mask=blocks < block, other=0))
    tl.store(out + i, before + tl.cumsum(tl.load(x + i, mask=i < n, other=0)), mask=i < n)


def solve(x, out):
    n, totals = x.numel(), x.new_empty(BLOCKS)
    for start in range(0, n, BLOCK * BLOCKS):
        blocks = min(BLOCKS, triton.cdiv(n - start, BLOCK))
        add_blocks[(blocks,)](x, totals, start, n, BLOCK)
        scan_blocks[(blocks,)](x, totals, out, start, n, BLOCK, BLOCKS)
