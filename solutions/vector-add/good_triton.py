"""One program for each block of 1,024 elements, with a mask for the last.

Expected: full-marks
"""

import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def add(a, b, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = i < n
    tl.store(out + i, tl.load(a + i, mask=inside) + tl.load(b + i, mask=inside), mask=inside)


def solve(a, b, out):
    n = out.numel()
    add[(triton.cdiv(n, BLOCK),)](a, b, out, n, BLOCK)
