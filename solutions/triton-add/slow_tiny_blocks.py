"""Treats a program as if it were a thread with four elements, so nearly all of its lanes idle.

Expected: slow
"""

import triton
import triton.language as tl

BLOCK = 4


@triton.jit
def add_scaled(a, b, alpha, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = i < n
    first = tl.load(a + i, mask=inside)
    second = tl.load(b + i, mask=inside)
    tl.store(out + i, first + alpha * second, mask=inside)


def solve(a, b, alpha, out):
    n = out.numel()
    grid = (triton.cdiv(n, BLOCK),)
    add_scaled[grid](a, b, alpha, out, n, BLOCK, num_warps=1)
