"""A square root, and then a division.

Expected: slow
"""

import math

from numba import cuda, float32

THREADS = 128
EACH = 2


@cuda.jit
def pull(points, bodies, out):
    tile = cuda.shared.array((4, THREADS), float32)
    mine, sums = cuda.local.array((EACH, 3), float32), cuda.local.array((EACH, 3), float32)
    t = cuda.threadIdx.x
    first = cuda.blockIdx.x * THREADS * EACH + t
    for p in range(EACH):
        for axis in range(3):
            mine[p, axis] = points[min(first + p * THREADS, len(points) - 1), axis]
            sums[p, axis] = 0

    for start in range(0, len(bodies), THREADS):
        for field in range(4):
            tile[field, t] = bodies[start + t, field] if start + t < len(bodies) else float32(0)
        cuda.syncthreads()
        for j in range(THREADS):
            x, y, z, mass = tile[0, j], tile[1, j], tile[2, j], tile[3, j]
            for p in range(EACH):
                dx, dy, dz = x - mine[p, 0], y - mine[p, 1], z - mine[p, 2]
                distance = math.sqrt(float32(0.25) + dx * dx + dy * dy + dz * dz)
                scale = mass / (distance * distance * distance)
                sums[p, 0] += dx * scale
                sums[p, 1] += dy * scale
                sums[p, 2] += dz * scale
        cuda.syncthreads()

    for p in range(EACH):
        if first + p * THREADS < len(points):
            for axis in range(3):
                out[first + p * THREADS, axis] = sums[p, axis]


def solve(points, bodies, out):
    pull[(len(points) + THREADS * EACH - 1) // (THREADS * EACH), THREADS](points, bodies, out)
