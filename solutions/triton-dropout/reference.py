"""An element's random number is a function of the seed and its index, so nothing is stored."""

import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def dropout(x, p, seed, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    keep = tl.rand(seed, i) >= p
    values = tl.load(x + i, mask=i < n)
    tl.store(out + i, tl.where(keep, values / (1 - p), 0.0), mask=i < n)


def solve(x, p, seed, out):
    n = x.numel()
    dropout[(triton.cdiv(n, BLOCK),)](x, p, seed, out, n, BLOCK)
