"""Goes along a whole row of tiles, so b has left the cache when the next row needs it.

Expected: slow
"""

import triton
import triton.language as tl

CONFIGS = [
    triton.Config({"ROWS": 64, "COLS": 64, "DEPTH": 32}, num_warps=4, num_stages=2),
    triton.Config({"ROWS": 64, "COLS": 128, "DEPTH": 32}, num_warps=4, num_stages=2),
]
GROUP = tl.constexpr(1)


@triton.autotune(CONFIGS, key=["m", "k", "n"])
@triton.jit
def multiply(a, b, out, m, k, n, ROWS: tl.constexpr, COLS: tl.constexpr, DEPTH: tl.constexpr):
    down, across = tl.cdiv(m, ROWS), tl.cdiv(n, COLS)
    first = tl.program_id(0) // (GROUP * across) * GROUP
    place, height = tl.program_id(0) % (GROUP * across), min(GROUP, down - first)
    row = (first + place % height) * ROWS + tl.arange(0, ROWS)[:, None]
    col = place // height * COLS + tl.arange(0, COLS)[None, :]

    sums = tl.zeros((ROWS, COLS), tl.float32)
    for start in range(0, k, DEPTH):
        i = start + tl.arange(0, DEPTH)
        left = tl.load(a + row * k + i[None, :], mask=(row < m) & (i[None, :] < k), other=0.0)
        right = tl.load(b + i[:, None] * n + col, mask=(i[:, None] < k) & (col < n), other=0.0)
        sums = tl.dot(left, right, sums)
    tl.store(out + row * n + col, sums, mask=(row < m) & (col < n))


def solve(a, b, out):
    (m, k), n = a.shape, b.shape[1]

    def grid(meta):
        return (triton.cdiv(m, meta["ROWS"]) * triton.cdiv(n, meta["COLS"]),)

    multiply[grid](a, b, out, m, k, n)
