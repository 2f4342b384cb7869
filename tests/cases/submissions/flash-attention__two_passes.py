"""No online softmax and no tiles: every score is worked out twice.

Expected: misses-budget
"""

import math

from numba import cuda, float32

WARPS = 4
SCALE = float32(32**-0.5)


@cuda.jit(device=True)
def warp_sum(value):
    for distance in (16, 8, 4, 2, 1):
        value += cuda.shfl_xor_sync(0xFFFFFFFF, value, distance)
    return value


@cuda.jit
def attend(q, k, v, out):
    lane, head = cuda.threadIdx.x, cuda.blockIdx.y
    query = cuda.blockIdx.x * WARPS + cuda.threadIdx.y
    if query >= q.shape[1]:
        return
    mine = q[head, query, lane] * SCALE
    peak, total, mixed = float32(-math.inf), float32(0), float32(0)
    for key in range(query + 1):
        peak = max(peak, warp_sum(mine * k[head, key, lane]))
    for key in range(query + 1):
        weight = math.exp(warp_sum(mine * k[head, key, lane]) - peak)
        total += weight
        mixed += weight * v[head, key, lane]
    out[head, query, lane] = mixed / total


def solve(q, k, v, out):
    heads, tokens, _ = q.shape
    attend[((tokens + WARPS - 1) // WARPS, heads), (32, WARPS)](q, k, v, out)
