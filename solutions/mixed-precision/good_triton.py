"""One program for each row, which widens each value as it loads it.

Expected: full-marks
"""

import triton
import triton.language as tl

BLOCK = 512


@triton.jit
def dot_row(a, b, out, cols, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    totals = tl.zeros([BLOCK], tl.float32)
    for start in range(0, cols, BLOCK):
        col = start + tl.arange(0, BLOCK)
        left = tl.load(a + row * cols + col, mask=col < cols, other=0.0)
        right = tl.load(b + row * cols + col, mask=col < cols, other=0.0)
        totals += left.to(tl.float32) * right.to(tl.float32)
    tl.store(out + row, tl.sum(totals))


def solve(a, b, out):
    rows, cols = a.shape
    dot_row[(rows,)](a, b, out, cols, BLOCK, num_warps=2)
