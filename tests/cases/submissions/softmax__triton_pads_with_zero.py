"""The padding takes part in the maximum and the sum.

Expected: incorrect
"""

import triton
import triton.language as tl


@triton.jit
def softmax(x, out, cols, BLOCK: tl.constexpr):
    col = tl.arange(0, BLOCK)
    at = tl.program_id(0) * cols + col
    scores = tl.load(x + at, mask=col < cols, other=0.0)
    terms = tl.exp(scores - tl.max(scores))
    tl.store(out + at, terms / tl.sum(terms), mask=col < cols)


def solve(x, out):
    rows, cols = x.shape
    softmax[(rows,)](x, out, cols, triton.next_power_of_2(cols))
