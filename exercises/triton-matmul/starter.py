"""Multiply matrices in Triton. README.md has the lesson."""

import triton
import triton.language as tl

ROWS, COLS, DEPTH = 64, 64, 32


# TODO: let triton.autotune choose the sizes.
@triton.jit
def multiply(a, b, out, m, k, n, ROWS: tl.constexpr, COLS: tl.constexpr, DEPTH: tl.constexpr):
    # TODO: find this program's tile of out. Then change the order, so that neighbours share b.
    # TODO: add up products of tiles along k, and store the result.
    pass


def solve(a, b, out):
    (m, k), n = a.shape, b.shape[1]
    programs = triton.cdiv(m, ROWS) * triton.cdiv(n, COLS)
    multiply[(programs,)](a, b, out, m, k, n, ROWS, COLS, DEPTH)
