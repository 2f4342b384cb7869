"""Layer norm, backward: each program sums its rows' shares privately, then adds them in.

Expected: full-marks
"""

import triton
import triton.language as tl

SHARE = 8  # Rows for each program.


@triton.jit
def gradients(
    x,
    weight,
    mean,
    scale,
    dy,
    dx,
    dweight,
    dbias,
    rows,
    cols,
    SHARE: tl.constexpr,
    BLOCK: tl.constexpr,
):
    col = tl.arange(0, BLOCK)
    inside = col < cols
    weights = tl.load(weight + col, mask=inside, other=0.0)
    weight_sum = tl.zeros((BLOCK,), tl.float32)
    bias_sum = tl.zeros((BLOCK,), tl.float32)
    first = tl.program_id(0) * SHARE
    for row in range(first, tl.minimum(first + SHARE, rows)):
        at = row * cols + col
        row_scale = tl.load(scale + row)
        normal = (tl.load(x + at, mask=inside, other=0.0) - tl.load(mean + row)) * row_scale
        grad = tl.load(dy + at, mask=inside, other=0.0)
        g = grad * weights
        centred = g - tl.sum(g) / cols - normal * (tl.sum(g * normal) / cols)
        tl.store(dx + at, row_scale * centred, mask=inside)
        weight_sum += grad * normal
        bias_sum += grad
    tl.atomic_add(dweight + col, weight_sum, mask=inside)
    tl.atomic_add(dbias + col, bias_sum, mask=inside)


def solve(x, weight, mean, scale, dy, dx, dweight, dbias):
    rows, cols = x.shape
    dweight.zero_()
    dbias.zero_()
    gradients[(triton.cdiv(rows, SHARE),)](
        x,
        weight,
        mean,
        scale,
        dy,
        dx,
        dweight,
        dbias,
        rows,
        cols,
        SHARE,
        triton.next_power_of_2(cols),
    )
