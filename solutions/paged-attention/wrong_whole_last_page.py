"""The last page is read to its end, leftovers and all.

Expected: wrong-answer
"""

import math

from numba import cuda, float32

HEADS = 4
DIM = 64
PAGE = 16
WARPS = 8
SCALE = float32(DIM**-0.5)


@cuda.jit(device=True)
def warp_sum(value):
    for distance in (16, 8, 4, 2, 1):
        value += cuda.shfl_xor_sync(0xFFFFFFFF, value, distance)
    return value


@cuda.jit
def attend(q, keys, values, table, lengths, out):
    peaks = cuda.shared.array((WARPS, HEADS), float32)
    totals = cuda.shared.array((WARPS, HEADS), float32)
    parts = cuda.shared.array((WARPS, HEADS, DIM), float32)
    query, mixed = cuda.local.array((HEADS, 2), float32), cuda.local.array((HEADS, 2), float32)
    peak, total = cuda.local.array(HEADS, float32), cuda.local.array(HEADS, float32)
    sequence, group = cuda.blockIdx.x, cuda.blockIdx.y
    lane, warp = cuda.threadIdx.x, cuda.threadIdx.y
    for head in range(HEADS):
        peak[head], total[head] = -math.inf, 0
        for half in range(2):
            query[head, half] = q[sequence, group, head, lane + 32 * half] * SCALE
            mixed[head, half] = 0

    for token in range(warp, (lengths[sequence] + PAGE - 1) // PAGE * PAGE, WARPS):
        page, slot = table[sequence, token // PAGE], token % PAGE
        key = keys[page, group, slot, lane], keys[page, group, slot, lane + 32]
        value = values[page, group, slot, lane], values[page, group, slot, lane + 32]
        for head in range(HEADS):
            score = warp_sum(query[head, 0] * key[0] + query[head, 1] * key[1])
            new_peak = max(peak[head], score)
            shrink, weight = math.exp(peak[head] - new_peak), math.exp(score - new_peak)
            peak[head], total[head] = new_peak, total[head] * shrink + weight
            mixed[head, 0] = mixed[head, 0] * shrink + weight * value[0]
            mixed[head, 1] = mixed[head, 1] * shrink + weight * value[1]

    for head in range(HEADS):
        peaks[warp, head], totals[warp, head] = peak[head], total[head]
        parts[warp, head, lane], parts[warp, head, lane + 32] = mixed[head, 0], mixed[head, 1]
    cuda.syncthreads()
    # The block has just as many threads as outputs.
    head, col = warp // 2, warp % 2 * 32 + lane
    out[sequence, group, head, col] = merge(peaks[:, head], totals[:, head], parts[:, head, col])


@cuda.jit(device=True)
def merge(peaks, totals, parts):
    peak, total, mixed = float32(-math.inf), float32(0), float32(0)
    for warp in range(WARPS):
        peak = max(peak, peaks[warp])
    for warp in range(WARPS):
        shrink = math.exp(peaks[warp] - peak)
        total += totals[warp] * shrink
        mixed += parts[warp] * shrink
    return mixed / total


def solve(q, keys, values, table, lengths, out):
    attend[q.shape[:2], (32, WARPS)](q, keys, values, table, lengths, out)
