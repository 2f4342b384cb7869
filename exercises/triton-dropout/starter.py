"""Dropout from a seed. README.md has the lesson."""

import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def dropout(x, p, seed, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    # TODO: decide which elements to keep, and scale them.
    values = tl.load(x + i, mask=i < n)
    tl.store(out + i, values, mask=i < n)


def solve(x, p, seed, out):
    n = x.numel()
    dropout[(triton.cdiv(n, BLOCK),)](x, p, seed, out, n, BLOCK)
