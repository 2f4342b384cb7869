"""Walks along the row three times in small blocks, as a warp did in Numba.

Expected: slow
"""

import triton
import triton.language as tl


@triton.jit
def softmax(x, temperature, out, cols, BLOCK: tl.constexpr):
    row = tl.program_id(0) * cols
    peak, total = -float("inf"), 0.0
    for start in range(0, cols, BLOCK):
        col = start + tl.arange(0, BLOCK)
        peak = tl.maximum(peak, tl.max(tl.load(x + row + col, col < cols, -float("inf"))))
    for start in range(0, cols, BLOCK):
        col = start + tl.arange(0, BLOCK)
        scores = tl.load(x + row + col, col < cols, -float("inf"))
        total += tl.sum(tl.exp((scores - peak) / temperature))
    for start in range(0, cols, BLOCK):
        col = start + tl.arange(0, BLOCK)
        terms = tl.exp((tl.load(x + row + col, col < cols) - peak) / temperature)
        tl.store(out + row + col, terms / total, col < cols)


def solve(x, temperature, out):
    rows, cols = x.shape
    softmax[(rows,)](x, temperature, out, cols, 256, num_warps=2)
