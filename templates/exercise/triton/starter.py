"""README.md has the lesson."""

import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def kernel(factor, x, out, n, BLOCK: tl.constexpr):
    # TODO: find this program's block of elements, and store the results of those that exist.
    pass


def solve(factor, x, out):
    n = out.numel()
    programs = 1  # TODO: enough programs to cover every element.
    kernel[(programs,)](factor, x, out, n, BLOCK)
