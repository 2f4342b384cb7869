"""Leaves out the correction for means that started at zero.

Expected: wrong-answer
"""

import math

import numpy as np
from numba import cuda, float32

THREADS = 256


@cuda.jit
def update(grad, scale, square_scale, master, mean, square, weights):
    i = cuda.grid(1)
    if i < grad.size:
        slope = float32(grad[i])
        first = float32(0.9) * mean[i] + float32(0.1) * slope
        second = float32(0.99) * square[i] + float32(0.01) * slope * slope
        weight = master[i] - scale * first / (math.sqrt(second * square_scale) + float32(1e-8))
        mean[i], square[i], master[i] = first, second, weight
        weights[i] = weight


def solve(grad, rate, step, master, mean, square, weights):
    scales = np.float32([rate, 1])
    blocks = (grad.size + THREADS - 1) // THREADS
    update[blocks, THREADS](grad, *scales, master, mean, square, weights)
