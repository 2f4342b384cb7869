"""A program of one warp for each row.

Expected: full-marks
"""

import triton
import triton.language as tl


@triton.jit
def multiply(starts, columns, values, x, y, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    end, totals = tl.load(starts + row + 1), tl.zeros([BLOCK], tl.float32)
    for start in range(tl.load(starts + row), end, BLOCK):
        i = start + tl.arange(0, BLOCK)
        column = tl.load(columns + i, i < end, 0)
        totals += tl.load(values + i, i < end, 0.0) * tl.load(x + column, i < end, 0.0)
    tl.store(y + row, tl.sum(totals))


def solve(starts, columns, values, x, y):
    multiply[(y.numel(),)](starts, columns, values, x, y, BLOCK=32, num_warps=1)
