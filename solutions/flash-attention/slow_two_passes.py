"""Tiles, but no online softmax: one pass finds the peak, and a second works every score out again.

Expected: slow
"""

import math

from numba import cuda, float32

DIM = 32
PADDED = DIM + 1
WARPS = 32
SCALE = float32(DIM**-0.5)


@cuda.jit(device=True)
def warp_max(value):
    for distance in (16, 8, 4, 2, 1):
        value = max(value, cuda.shfl_xor_sync(0xFFFFFFFF, value, distance))
    return value


@cuda.jit(device=True)
def warp_sum(value):
    for distance in (16, 8, 4, 2, 1):
        value += cuda.shfl_xor_sync(0xFFFFFFFF, value, distance)
    return value


@cuda.jit(device=True)
def score_of(query, key, is_visible):
    score = float32(0)
    for i in range(DIM):
        score += query[i] * key[i]
    return score if is_visible else float32(-math.inf)


@cuda.jit
def attend(q, k, v, out):
    q_tile = cuda.shared.array((WARPS, DIM), float32)
    k_tile = cuda.shared.array((WARPS, PADDED), float32)
    v_tile = cuda.shared.array((WARPS, DIM), float32)
    tokens = q.shape[1]
    lane, warp, head = cuda.threadIdx.x, cuda.threadIdx.y, cuda.blockIdx.y
    query = cuda.blockIdx.x * WARPS + warp
    q_tile[warp, lane] = q[head, query, lane] * SCALE if query < tokens else float32(0)

    peak, total, mixed = float32(-math.inf), float32(0), float32(0)
    for start in range(0, (cuda.blockIdx.x + 1) * WARPS, WARPS):
        k_tile[warp, lane] = k[head, start + warp, lane] if start + warp < tokens else float32(0)
        cuda.syncthreads()
        peak = max(peak, score_of(q_tile[warp], k_tile[lane], start + lane <= query))
        cuda.syncthreads()
    peak = warp_max(peak)

    for start in range(0, (cuda.blockIdx.x + 1) * WARPS, WARPS):
        inside = start + warp < tokens
        k_tile[warp, lane] = k[head, start + warp, lane] if inside else float32(0)
        v_tile[warp, lane] = v[head, start + warp, lane] if inside else float32(0)
        cuda.syncthreads()
        weight = math.exp(score_of(q_tile[warp], k_tile[lane], start + lane <= query) - peak)
        total += weight
        for i in range(WARPS):
            mixed += cuda.shfl_sync(0xFFFFFFFF, weight, i) * v_tile[i, lane]
        cuda.syncthreads()

    total = warp_sum(total)
    if query < tokens:
        out[head, query, lane] = mixed / total


def solve(q, k, v, out):
    heads, tokens, _ = q.shape
    attend[((tokens + WARPS - 1) // WARPS, heads), (32, WARPS)](q, k, v, out)
