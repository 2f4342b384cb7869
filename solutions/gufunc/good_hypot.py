"""The distance grows one axis at a time with hypot, so no square can overflow.

Expected: full-marks
"""

import math

from numba import float32, guvectorize


@guvectorize(["void(float32[:], float32[:], float32[:])"], "(d),(d)->()", target="cuda")
def distance(point, query, out):
    total = float32(0)
    for k in range(point.size):
        total = math.hypot(total, point[k] - query[k])
    out[0] = total


def solve(points, query, out):
    distance(points, query, out=out)
