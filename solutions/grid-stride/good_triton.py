"""A fixed number of programs, each of which steps through the data a whole grid at a time.

Expected: full-marks
"""

import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def saxpy(scale, x, y, out, n, BLOCK: tl.constexpr):
    for start in range(tl.program_id(0) * BLOCK, n, tl.num_programs(0) * BLOCK):
        i = start + tl.arange(0, BLOCK)
        inside = i < n
        value = scale * tl.load(x + i, mask=inside) + tl.load(y + i, mask=inside)
        tl.store(out + i, value, mask=inside)


def solve(scale, x, y, max_blocks, out):
    n = out.numel()
    programs = min(triton.cdiv(n, BLOCK), max_blocks)
    saxpy[(programs,)](scale, x, y, out, n, BLOCK)
