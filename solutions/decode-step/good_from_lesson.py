"""One step of decoding: warps split a head's cache, then merge their online softmaxes.

Expected: full-marks
"""

import math

from numba import cuda, float32

DIM = 64
WARPS = 16
SCALE = float32(DIM**-0.5)


@cuda.jit
def decode(q, keys, values, length, out):
    peaks = cuda.shared.array(WARPS, float32)
    totals = cuda.shared.array(WARPS, float32)
    mixes = cuda.shared.array((WARPS, DIM), float32)
    lane, warp, head = cuda.threadIdx.x, cuda.threadIdx.y, cuda.blockIdx.x
    q_low, q_high = q[head, lane] * SCALE, q[head, lane + 32] * SCALE
    peak = float32(-math.inf)
    total = low = high = float32(0)
    for t in range(warp, length, WARPS):
        score = q_low * keys[head, t, lane] + q_high * keys[head, t, lane + 32]
        for offset in (16, 8, 4, 2, 1):
            score += cuda.shfl_xor_sync(0xFFFFFFFF, score, offset)
        new_peak = max(peak, score)
        weight, factor = math.exp(score - new_peak), math.exp(peak - new_peak)
        peak = new_peak
        total = total * factor + weight
        low = low * factor + weight * values[head, t, lane]
        high = high * factor + weight * values[head, t, lane + 32]
    mixes[warp, lane], mixes[warp, lane + 32] = low, high
    if lane == 0:
        peaks[warp], totals[warp] = peak, total
    cuda.syncthreads()
    col = warp * 32 + lane
    if col < DIM:
        for part in range(WARPS):
            peak = max(peak, peaks[part])
        total = mixed = float32(0)
        for part in range(WARPS):
            factor = math.exp(peaks[part] - peak)
            total += factor * totals[part]
            mixed += factor * mixes[part, col]
        out[head, col] = mixed / total


def solve(q, keys, values, length, out):
    decode[q.shape[0], (32, WARPS)](q, keys, values, length, out)
