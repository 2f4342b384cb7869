"""A program for each run of columns of one token.

Expected: full-marks
"""

import triton
import triton.language as tl


@triton.jit
def scatter(tokens, dy, dtable, dim, BLOCK: tl.constexpr):
    i, col = tl.program_id(0), tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(dy + i * dim + col, mask=col < dim)
    tl.atomic_add(dtable + tl.load(tokens + i) * dim + col, values, mask=col < dim, sem="relaxed")


def solve(tokens, dy, dtable):
    n, dim = dy.shape
    scatter[(n, triton.cdiv(dim, 128))](tokens, dy, dtable, dim, BLOCK=128)
