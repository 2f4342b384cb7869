"""Each block's pair is found, the pairs are scanned, and each block is scanned from its carry.

Expected: full-marks
"""

import triton
import triton.language as tl

BLOCK = tl.constexpr(1024)


@triton.jit
def join(left_flag, left_total, flag, total):
    return left_flag | flag, tl.where(flag != 0, total, left_total + total)


@triton.jit
def scan_block(x, heads, n):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    pairs = tl.load(heads + i, mask=i < n, other=0), tl.load(x + i, mask=i < n, other=0)
    flag, total = tl.associative_scan(pairs, 0, join)
    return i, flag, total


@triton.jit
def find_pairs(x, heads, totals, flags, n):
    i, flag, total = scan_block(x, heads, n)
    tl.store(totals + i // BLOCK, total, mask=i % BLOCK == BLOCK - 1)
    tl.store(flags + i // BLOCK, flag, mask=i % BLOCK == BLOCK - 1)


@triton.jit
def finish(x, heads, scanned, out, n):
    i, flag, total = scan_block(x, heads, n)
    carry = tl.load(scanned + tl.program_id(0) - 1, mask=tl.program_id(0) > 0, other=0)
    tl.store(out + i, tl.where(flag != 0, total, carry + total), mask=i < n)


def solve(x, heads, out):
    n = x.numel()
    blocks = triton.cdiv(n, BLOCK.value)
    totals, flags, scanned = x.new_empty(blocks), heads.new_empty(blocks), x.new_empty(blocks)
    if blocks > 1:
        find_pairs[(blocks,)](x, heads, totals, flags, n)
        solve(totals, flags, scanned)
    finish[(blocks,)](x, heads, scanned, out, n)
