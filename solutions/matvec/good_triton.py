"""One warp for each row, which multiplies and adds a block of columns at a time.

Expected: full-marks
"""

import triton
import triton.language as tl

BLOCK = 128


@triton.jit
def matvec(a, x, out, cols, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    totals = tl.zeros([BLOCK], tl.float32)
    for start in range(0, cols, BLOCK):
        col = start + tl.arange(0, BLOCK)
        weights = tl.load(a + row * cols + col, mask=col < cols, other=0.0)
        totals += weights * tl.load(x + col, mask=col < cols, other=0.0)
    tl.store(out + row, tl.sum(totals))


def solve(a, x, out):
    rows, cols = a.shape
    matvec[(rows,)](a, x, out, cols, BLOCK, num_warps=1)
