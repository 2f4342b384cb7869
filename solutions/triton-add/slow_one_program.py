"""One program does it all, on one SM.

Expected: slow
"""

import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def add_scaled(a, b, alpha, out, n, BLOCK: tl.constexpr):
    for start in range(tl.program_id(0) * BLOCK, n, tl.num_programs(0) * BLOCK):
        i = start + tl.arange(0, BLOCK)
        first = tl.load(a + i, mask=i < n)
        second = tl.load(b + i, mask=i < n)
        tl.store(out + i, first + alpha * second, mask=i < n)


def solve(a, b, alpha, out):
    n = out.numel()
    grid = (1,)
    add_scaled[grid](a, b, alpha, out, n, BLOCK)
