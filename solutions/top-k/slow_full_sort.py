"""The whole row is sorted, by the fastest network that there is here.

Expected: slow
"""

import triton
import triton.language as tl


@triton.jit(do_not_specialize=["n", "k"])
def select(x, out, n, k, SIZE: tl.constexpr):
    row, col = tl.program_id(0), tl.arange(0, SIZE)
    values = tl.load(x + row * n + col, mask=col < n, other=-float("inf"))
    tl.store(out + row * k + col, tl.sort(values, descending=True), mask=col < k)


def solve(x, out):
    rows, n = x.shape
    select[(rows,)](x, out, n, out.shape[1], 256 if n <= 256 else 4096, num_warps=8)
