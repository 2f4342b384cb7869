"""Each program counts its own alarms and finds their peak, and then makes two atomic updates.

Expected: full-marks
"""

import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def find_alarms(readings, limit, count, peak, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(readings + i, mask=i < n, other=limit)
    is_alarm = values > limit
    tl.atomic_add(count, tl.sum(is_alarm.to(tl.int32)), sem="relaxed")
    tl.atomic_max(peak, tl.max(tl.where(is_alarm, values, 0)), sem="relaxed")


def solve(readings, limit, count, peak):
    n = len(readings)
    find_alarms[(triton.cdiv(n, BLOCK),)](readings, limit, count, peak, n, BLOCK)
