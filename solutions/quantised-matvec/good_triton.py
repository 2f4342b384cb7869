"""A program for each row, which unpacks a group as 8 by 32 codes.

Expected: full-marks
"""

import triton
import triton.language as tl


@triton.jit
def matvec(packed, scales, x, out, groups):
    row, j, w = tl.program_id(0), tl.arange(0, 8)[:, None], tl.arange(0, 32)[None, :]
    totals = tl.zeros([8, 32], tl.float32)
    for group in range(groups):
        at = row * groups + group
        codes = tl.load(packed + 32 * at + w) >> 4 * j & 15
        totals += (codes - 8) * tl.load(scales + at) * tl.load(x + 256 * group + 32 * j + w)
    tl.store(out + row, tl.sum(totals))


def solve(packed, scales, x, out):
    rows, groups = scales.shape
    matvec[(rows,)](packed, scales, x, out, groups, num_warps=1)
