"""Each program counts many values by itself, and then adds its counts to the total once.

Expected: full-marks
"""

import triton
import triton.language as tl

BLOCK = 1024
STEPS = 8


@triton.jit
def count(values, counts, n, BINS: tl.constexpr, BLOCK: tl.constexpr, STEPS: tl.constexpr):
    own = tl.zeros([BINS], tl.int32)
    for step in range(STEPS):
        i = (tl.program_id(0) * STEPS + step) * BLOCK + tl.arange(0, BLOCK)
        own += tl.histogram(tl.load(values + i, mask=i < n, other=0), BINS, mask=i < n)
    tl.atomic_add(counts + tl.arange(0, BINS), own, sem="relaxed")


def solve(values, counts):
    n = values.numel()
    count[(triton.cdiv(n, BLOCK * STEPS),)](values, counts, n, counts.numel(), BLOCK, STEPS)
