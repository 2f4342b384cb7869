"""One launch for each step, between two plates that swap roles.

Expected: full-marks
"""

import torch
import triton
import triton.language as tl

ROWS, COLS = 32, 32


@triton.jit
def diffuse(old, new, rate, rows, cols, ROWS: tl.constexpr, COLS: tl.constexpr):
    col = tl.program_id(0) * COLS + tl.arange(0, COLS)[None, :]
    row = tl.program_id(1) * ROWS + tl.arange(0, ROWS)[:, None]
    at = row * cols + col
    inside = (row < rows) & (col < cols)
    interior = (row > 0) & (row < rows - 1) & (col > 0) & (col < cols - 1)
    here = tl.load(old + at, mask=inside)
    around = tl.load(old + at - cols, mask=interior, other=0.0)
    around += tl.load(old + at + cols, mask=interior, other=0.0)
    around += tl.load(old + at - 1, mask=interior, other=0.0)
    around += tl.load(old + at + 1, mask=interior, other=0.0)
    tl.store(new + at, tl.where(interior, here + rate * (around - 4 * here), here), mask=inside)


def solve(plate, rate, steps, out):
    rows, cols = plate.shape
    grid = triton.cdiv(cols, COLS), triton.cdiv(rows, ROWS)
    spare, old = torch.empty_like(plate), plate
    for remaining in range(steps, 0, -1):
        new = out if remaining % 2 else spare
        diffuse[grid](old, new, rate, rows, cols, ROWS, COLS, num_warps=8)
        old = new
