"""A block is a column of many rows, so its neighbours lie a whole row apart.

Expected: misses-budget
Says: This load touches 32 sectors
"""

import triton
import triton.language as tl


@triton.jit
def sum_rows(a, out, rows, cols, BLOCK: tl.constexpr):
    row = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    totals = tl.zeros([BLOCK], tl.float32)
    for col in range(cols):
        totals += tl.load(a + row * cols + col, mask=row < rows, other=0.0)  # <- here
    tl.store(out + row, totals, mask=row < rows)


def solve(a, out):
    rows, cols = a.shape
    sum_rows[(triton.cdiv(rows, 128),)](a, out, rows, cols, 128)
