"""Layer norm, backward. README.md has the lesson."""

import triton
import triton.language as tl


@triton.jit
def gradients(x, weight, mean, scale, dy, dx, rows, cols, BLOCK: tl.constexpr):
    # TODO: write dx for each of this program's rows.
    # TODO: hand in those rows' share of dweight and dbias.
    pass


def solve(x, weight, mean, scale, dy, dx, dweight, dbias):
    rows, cols = x.shape
    programs = rows  # TODO: how many rows should each program take?
    gradients[(programs,)](x, weight, mean, scale, dy, dx, rows, cols, triton.next_power_of_2(cols))
    # TODO: combine the programs' shares.
