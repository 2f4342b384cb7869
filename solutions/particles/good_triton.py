"""One kernel turns records into fields, and the next reads its neighbours from those.

Expected: full-marks
"""

import triton
import triton.language as tl

BLOCK = 128
FIELDS = tl.constexpr(8)
MASS = tl.constexpr(6)
NEIGHBOURS = tl.constexpr(32)


@triton.jit
def to_fields(particles, fields, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    field = tl.arange(0, FIELDS)[None, :]
    records = tl.load(particles + i * FIELDS + field, mask=i < n)
    tl.store(fields + field * n + i, records, mask=i < n)


@triton.jit
def position(fields, i, n):
    x = tl.load(fields + i, mask=i < n, other=0.0)
    y = tl.load(fields + n + i, mask=i < n, other=0.0)
    z = tl.load(fields + 2 * n + i, mask=i < n, other=0.0)
    return x, y, z


@triton.jit
def add_inertia(fields, inertia, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x, y, z = position(fields, i, n)
    total = tl.zeros([BLOCK], tl.float32)
    for step in range(1, NEIGHBOURS + 1):
        other_x, other_y, other_z = position(fields, i + step, n)
        mass = tl.load(fields + MASS * n + i + step, mask=i + step < n, other=0.0)
        dx, dy, dz = other_x - x, other_y - y, other_z - z
        total += mass * (dx * dx + dy * dy + dz * dz)
    tl.store(inertia + i, total, mask=i < n)


def solve(particles, fields, inertia):
    n = inertia.numel()
    grid = (triton.cdiv(n, BLOCK),)
    to_fields[grid](particles, fields, n, BLOCK)
    add_inertia[grid](fields, inertia, n, BLOCK)
