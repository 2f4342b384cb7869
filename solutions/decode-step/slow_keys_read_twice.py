"""No online softmax: a first pass over the keys finds the peak.

Expected: slow
"""

import math

from numba import cuda, float32

DIM = 64
WARPS = 16
SCALE = float32(DIM**-0.5)


@cuda.jit(device=True)
def warp_sum(value):
    for distance in (16, 8, 4, 2, 1):
        value += cuda.shfl_xor_sync(0xFFFFFFFF, value, distance)
    return value


@cuda.jit
def decode(q, keys, values, length, out):
    peaks = cuda.shared.array(WARPS, float32)
    totals = cuda.shared.array(WARPS, float32)
    parts = cuda.shared.array((WARPS, DIM), float32)
    lane, warp, head = cuda.threadIdx.x, cuda.threadIdx.y, cuda.blockIdx.x
    q_low, q_high = q[head, lane] * SCALE, q[head, lane + 32] * SCALE

    peak, total, low, high = float32(-math.inf), float32(0), float32(0), float32(0)
    for at in range(warp, length, WARPS):
        score = warp_sum(q_low * keys[head, at, lane] + q_high * keys[head, at, lane + 32])
        peak = max(peak, score)
    for at in range(warp, length, WARPS):
        score = warp_sum(q_low * keys[head, at, lane] + q_high * keys[head, at, lane + 32])
        weight = math.exp(score - peak)
        total += weight
        low += weight * values[head, at, lane]
        high += weight * values[head, at, lane + 32]

    parts[warp, lane], parts[warp, lane + 32] = low, high
    if lane == 0:
        peaks[warp], totals[warp] = peak, total
    cuda.syncthreads()

    col = warp * 32 + lane
    if col < DIM:
        for part in range(WARPS):
            peak = max(peak, peaks[part])
        total, mixed = float32(0), float32(0)
        for part in range(WARPS):
            shrink = math.exp(peaks[part] - peak)
            total += totals[part] * shrink
            mixed += parts[part, col] * shrink
        out[head, col] = mixed / total


def solve(q, keys, values, length, out):
    decode[q.shape[0], (32, WARPS)](q, keys, values, length, out)
