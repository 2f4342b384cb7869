"""A program holds its whole row in one block, so it reads once and writes once."""

import triton
import triton.language as tl


@triton.jit
def softmax(x, temperature, out, cols, BLOCK: tl.constexpr):
    col = tl.arange(0, BLOCK)
    place, inside = tl.program_id(0) * cols + col, col < cols
    scores = tl.load(x + place, mask=inside, other=-float("inf"))
    terms = tl.exp((scores - tl.max(scores)) / temperature)
    tl.store(out + place, terms / tl.sum(terms), mask=inside)


def solve(x, temperature, out):
    rows, cols = x.shape
    softmax[(rows,)](x, temperature, out, cols, triton.next_power_of_2(cols))
