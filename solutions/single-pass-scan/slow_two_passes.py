"""One launch adds up the blocks, and another reads them again to scan them.

Expected: slow
"""

import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def add_blocks(x, totals, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(totals + tl.program_id(0), tl.sum(tl.load(x + i, mask=i < n, other=0)))


@triton.jit
def scan_blocks(x, totals, out, n, BLOCK: tl.constexpr):
    block = tl.program_id(0)
    i = block * BLOCK + tl.arange(0, BLOCK)
    before = tl.load(totals + block - 1, mask=block > 0, other=0)
    tl.store(out + i, before + tl.cumsum(tl.load(x + i, mask=i < n, other=0)), mask=i < n)


def solve(x, out):
    n = x.numel()
    blocks = triton.cdiv(n, BLOCK)
    totals, scanned = x.new_empty(blocks), x.new_empty(blocks)
    if blocks > 1:
        add_blocks[(blocks,)](x, totals, n, BLOCK)
        solve(totals, scanned)
    scan_blocks[(blocks,)](x, scanned, out, n, BLOCK)
