"""The generator makes four numbers in each call. Using them all saves three quarters of its work.

Expected: full-marks
"""

import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def dropout(x, p, seed, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    a, b, c, d = tl.rand4x(seed, tl.program_id(0) * (BLOCK // 4) + tl.arange(0, BLOCK // 4))
    keep = tl.interleave(tl.interleave(a, b), tl.interleave(c, d)) >= p
    values = tl.load(x + i, mask=i < n)
    tl.store(out + i, tl.where(keep, values / (1 - p), 0.0), mask=i < n)


def solve(x, p, seed, out):
    n = x.numel()
    dropout[(triton.cdiv(n, BLOCK),)](x, p, seed, out, n, BLOCK)
