"""Each dart has its own place in one stream of random numbers, so no state is kept.

Expected: full-marks
"""

import triton
import triton.language as tl

TARGETS, DARTS = 8, 64


@triton.jit
def throw(radii, hits, n, darts, seed, TARGETS: tl.constexpr, DARTS: tl.constexpr):
    i = tl.program_id(0) * TARGETS + tl.arange(0, TARGETS)[:, None]
    radius = tl.load(radii + i, mask=i < n, other=0.0)
    inside = tl.zeros([TARGETS, DARTS], tl.int32)
    for start in range(0, darts, 2 * DARTS):
        dart = start + tl.arange(0, DARTS)[None, :]
        x, y, next_x, next_y = tl.rand4x(seed, i * darts + dart)
        inside += (x * x + y * y < radius * radius) & (dart < darts)
        inside += (next_x * next_x + next_y * next_y < radius * radius) & (dart + DARTS < darts)
    tl.store(hits + i, tl.sum(inside, axis=1, keep_dims=True), mask=i < n)


def solve(radii, darts, seed, hits):
    n = len(radii)
    throw[(triton.cdiv(n, TARGETS),)](radii, hits, n, darts, seed, TARGETS, DARTS)
