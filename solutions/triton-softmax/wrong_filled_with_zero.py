"""The places past the row's end count as scores of zero.

Expected: wrong-answer
"""

import triton
import triton.language as tl


@triton.jit
def softmax(x, temperature, out, cols, BLOCK: tl.constexpr):
    col = tl.arange(0, BLOCK)
    place, inside = tl.program_id(0) * cols + col, col < cols
    scores = tl.load(x + place, mask=inside, other=0.0)
    terms = tl.exp((scores - tl.max(scores)) / temperature)
    tl.store(out + place, terms / tl.sum(terms), mask=inside)


def solve(x, temperature, out):
    rows, cols = x.shape
    softmax[(rows,)](x, temperature, out, cols, triton.next_power_of_2(cols))
