"""Each program works out a stretch of one token's angles, and turns every head by them.

Expected: full-marks
"""

import triton
import triton.language as tl

BLOCK = 64


@triton.jit
def rotate(x, positions, frequencies, out, heads, half, BLOCK: tl.constexpr):
    token = tl.program_id(0)
    i = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    inside = i < half
    angles = tl.load(positions + token) * tl.load(frequencies + i, mask=inside, other=0.0)
    cos, sin = tl.cos(angles), tl.sin(angles)
    for head in range(heads):
        at = (token * heads + head) * 2 * half + i
        a, b = tl.load(x + at, mask=inside), tl.load(x + at + half, mask=inside)
        tl.store(out + at, a * cos - b * sin, mask=inside)
        tl.store(out + at + half, a * sin + b * cos, mask=inside)


def solve(x, positions, frequencies, out):
    (tokens, heads, _), half = x.shape, len(frequencies)
    grid = tokens, triton.cdiv(half, BLOCK)
    rotate[grid](x, positions, frequencies, out, heads, half, BLOCK, num_warps=2)
