"""Two accumulators, and one load of x for both.

Expected: full-marks
"""

import triton
import triton.language as tl

TILE = 32


@triton.jit
def swiglu(x, w_gate, w_up, out, m, k, n, TILE: tl.constexpr):
    along = tl.arange(0, TILE)
    row, col = tl.program_id(1) * TILE + along[:, None], tl.program_id(0) * TILE + along[None, :]
    gate, up = tl.zeros([TILE, TILE], tl.float32), tl.zeros([TILE, TILE], tl.float32)
    for start in range(0, k, TILE):
        across, down = start + along[None, :], start + along[:, None]
        tile = tl.load(x + row * k + across, mask=(row < m) & (across < k), other=0.0)
        at, inside = down * n + col, (down < k) & (col < n)
        gate = tl.dot(tile, tl.load(w_gate + at, mask=inside, other=0.0), gate, "ieee")
        up = tl.dot(tile, tl.load(w_up + at, mask=inside, other=0.0), up, "ieee")
    tl.store(out + row * n + col, gate * tl.sigmoid(gate) * up, mask=(row < m) & (col < n))


def solve(x, w_gate, w_up, out):
    (m, k), n = x.shape, out.shape[1]
    swiglu[triton.cdiv(n, TILE), triton.cdiv(m, TILE)](x, w_gate, w_up, out, m, k, n, TILE)
