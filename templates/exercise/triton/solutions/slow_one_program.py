"""Right, but one program does it all while the rest of the GPU idles.

Expected: slow
"""

import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def kernel(factor, x, out, n, BLOCK: tl.constexpr):
    for start in range(0, n, BLOCK):
        i = start + tl.arange(0, BLOCK)
        tl.store(out + i, factor * tl.load(x + i, mask=i < n), mask=i < n)


def solve(factor, x, out):
    kernel[(1,)](factor, x, out, out.numel(), BLOCK)
