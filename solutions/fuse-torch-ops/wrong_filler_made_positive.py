"""Minus infinity is the filler for a maximum, but not once its absolute value is taken.

Expected: wrong-answer
"""

import triton
import triton.language as tl


@triton.jit
def chain(x, bias, gate, skip, y, peak, cols, BLOCK: tl.constexpr):
    row, col = tl.program_id(0), tl.arange(0, BLOCK)
    place, inside = row * cols + col, col < cols
    h = tl.load(x + place, mask=inside, other=0.0)
    h += tl.load(bias + col, mask=inside, other=0.0)
    h = tl.where(h > 0, h, 0.1 * h)
    skipped = tl.load(skip + place, mask=inside, other=0.0)
    result = skipped + tl.sigmoid(tl.load(gate + row)) * (h - skipped)
    tl.store(y + place, result, mask=inside)
    tl.store(peak + row, tl.max(tl.abs(tl.where(inside, result, -float("inf")))))


def solve(x, bias, gate, skip, y, peak):
    rows, cols = x.shape
    chain[(rows,)](x, bias, gate, skip, y, peak, cols, triton.next_power_of_2(cols))
