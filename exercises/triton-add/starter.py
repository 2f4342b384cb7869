"""A first kernel in Triton. README.md has the lesson."""

import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def add_scaled(a, b, alpha, out, n, BLOCK: tl.constexpr):
    # TODO: find the indices of this program's block, and which of them exist.
    # TODO: load both blocks, and store the result.
    pass


def solve(a, b, alpha, out):
    n = out.numel()
    grid = (1,)  # TODO: enough programs to cover every element.
    add_scaled[grid](a, b, alpha, out, n, BLOCK)
