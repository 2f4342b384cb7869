"""One program for each block of elements. Every other solution is timed against this one."""

import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def kernel(factor, x, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, factor * tl.load(x + i, mask=i < n), mask=i < n)


def solve(factor, x, out):
    n = out.numel()
    kernel[(triton.cdiv(n, BLOCK),)](factor, x, out, n, BLOCK)
