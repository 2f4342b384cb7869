"""Divides by a count of zero.

Expected: wrong-answer
"""

import math

import numpy as np
from numba import cuda, float32

THREADS = 256
MOST = 64


@cuda.jit
def assign(points, centres, labels, totals):
    sums = cuda.shared.array((3, MOST), float32)
    t = cuda.threadIdx.x
    if t < len(centres):
        sums[0, t] = sums[1, t] = sums[2, t] = 0
    cuda.syncthreads()

    for i in range(cuda.grid(1), len(points), cuda.gridsize(1)):
        x, y = points[i, 0], points[i, 1]
        label, least = 0, float32(math.inf)
        for c in range(len(centres)):
            dx, dy = x - centres[c, 0], y - centres[c, 1]
            if dx * dx + dy * dy < least:
                label, least = c, dx * dx + dy * dy
        labels[i] = label
        cuda.atomic.add(sums, (0, label), x)
        cuda.atomic.add(sums, (1, label), y)
        cuda.atomic.add(sums, (2, label), float32(1))
    cuda.syncthreads()

    if t < len(centres):
        for field in range(3):
            cuda.atomic.add(totals, (field, t), sums[field, t])


@cuda.jit
def divide(centres, totals, moved):
    axis, c = cuda.grid(2)
    moved[c, axis] = totals[axis, c] / totals[2, c]


def solve(points, centres, labels, moved):
    totals = cuda.to_device(np.zeros((3, MOST), np.float32))
    assign[128, THREADS](points, centres, labels, totals)
    divide[1, (2, len(centres))](centres, totals, moved)
