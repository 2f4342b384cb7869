"""The sigmoid by way of tanh, which needs no division.

Expected: full-marks
"""

import math

from numba import cuda, float32, vectorize


@cuda.jit(device=True)
def sigmoid(v):
    return float32(0.5) + float32(0.5) * math.tanh(float32(0.5) * v)


@vectorize(["float32(float32, float32, float32, float32)"], target="cuda")
def update(keep, cell, admit, candidate):
    return sigmoid(keep) * cell + sigmoid(admit) * candidate


def solve(keep, cell, admit, candidate, out):
    update(keep, cell, admit, candidate, out=out)
