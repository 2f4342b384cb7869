"""Each program multiplies every so-many-th pair of tiles, and adds its sums to out.

Expected: full-marks
"""

import torch
import triton
import triton.language as tl

TILE = 32


@triton.jit
def matmul(a, b, out, m, k, n, TILE: tl.constexpr):
    along = tl.arange(0, TILE)
    row, col = tl.program_id(1) * TILE + along[:, None], tl.program_id(0) * TILE + along[None, :]
    sums = tl.zeros([TILE, TILE], tl.float32)
    for start in range(tl.program_id(2) * TILE, k, tl.num_programs(2) * TILE):
        across, down = start + along[None, :], start + along[:, None]
        a_tile = tl.load(a + row * k + across, mask=(row < m) & (across < k), other=0.0)
        b_tile = tl.load(b + down * n + col, mask=(down < k) & (col < n), other=0.0)
        sums = tl.dot(a_tile, b_tile, sums, "ieee")
    tl.atomic_add(out + row * n + col, sums, mask=(row < m) & (col < n), sem="relaxed")


def solve(a, b, out):
    (m, k), n = a.shape, b.shape[1]
    down, steps, across = (triton.cdiv(size, TILE) for size in (m, k, n))
    room = 4 * torch.cuda.get_device_properties(0).multi_processor_count
    matmul[across, down, max(1, min(room // (down * across), steps))](a, b, out, m, k, n, TILE)
