"""Several weights for each thread, so its loads are wide.

Expected: full-marks
"""

import triton
import triton.language as tl


@triton.jit
def update(grad, scale, square_scale, master, mean, square, weights, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = i < n
    slope = tl.load(grad + i, inside).to(tl.float32)
    first = 0.9 * tl.load(mean + i, inside) + 0.1 * slope
    second = 0.99 * tl.load(square + i, inside) + 0.01 * slope * slope
    weight = tl.load(master + i, inside) - scale * first / (tl.sqrt(second * square_scale) + 1e-8)
    tl.store(mean + i, first, inside)
    tl.store(square + i, second, inside)
    tl.store(master + i, weight, inside)
    tl.store(weights + i, weight, inside)


def solve(grad, rate, step, master, mean, square, weights):
    n, scales = grad.numel(), (rate / (1 - 0.9**step), 1 / (1 - 0.99**step))
    update[(triton.cdiv(n, 512),)](grad, *scales, master, mean, square, weights, n, BLOCK=512)
