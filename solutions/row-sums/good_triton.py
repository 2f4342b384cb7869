"""One program for each row, which adds up a block of columns at a time.

Expected: full-marks
"""

import triton
import triton.language as tl

BLOCK = 512


@triton.jit
def sum_row(a, out, cols, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    totals = tl.zeros([BLOCK], tl.float32)
    for start in range(0, cols, BLOCK):
        col = start + tl.arange(0, BLOCK)
        totals += tl.load(a + row * cols + col, mask=col < cols, other=0.0)
    tl.store(out + row, tl.sum(totals))


def solve(a, out):
    rows, cols = a.shape
    sum_row[(rows,)](a, out, cols, BLOCK)
