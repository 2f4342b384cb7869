"""Triton's own network, on a padded row.

Expected: full-marks
"""

import triton
import triton.language as tl


@triton.jit
def sort_rows(x, out, n, SIZE: tl.constexpr):
    col = tl.arange(0, SIZE)
    at = tl.program_id(0) * n + col
    tl.store(out + at, tl.sort(tl.load(x + at, mask=col < n, other=float("inf"))), mask=col < n)


def solve(x, out):
    rows, n = x.shape
    sort_rows[(rows,)](x, out, n, max(32, triton.next_power_of_2(n)))
