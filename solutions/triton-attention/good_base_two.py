"""Works in powers of two, which is what the GPU computes, by folding log2(e) into the scale.

Expected: full-marks
"""

import triton
import triton.language as tl

QUERIES, KEYS = 128, 32
SCALE = tl.constexpr(1.4426950408889634 / 8)


@triton.jit
def attend(q, k, v, out, queries, keys, QUERIES: tl.constexpr, KEYS: tl.constexpr):
    head, feature = tl.program_id(1), tl.arange(0, 64)[None, :]
    query = tl.program_id(0) * QUERIES + tl.arange(0, QUERIES)[:, None]
    own = (head * queries + query) * 64 + feature
    q_tile = tl.load(q + own, mask=query < queries, other=0.0)

    peak = tl.full((QUERIES, 1), -float("inf"), tl.float32)
    total = tl.zeros((QUERIES, 1), tl.float32)
    mixed = tl.zeros((QUERIES, 64), tl.float32)
    for start in range(0, keys, KEYS):
        key = start + tl.arange(0, KEYS)
        place = (head * keys + key[:, None]) * 64 + feature
        k_tile = tl.load(k + place, mask=key[:, None] < keys, other=0.0)
        v_tile = tl.load(v + place, mask=key[:, None] < keys, other=0.0)
        scores = tl.where(key[None, :] < keys, tl.dot(q_tile, k_tile.T) * SCALE, -float("inf"))

        new_peak = tl.maximum(peak, tl.max(scores, axis=1, keep_dims=True))
        shrink, weights = tl.exp2(peak - new_peak), tl.exp2(scores - new_peak)
        total = total * shrink + tl.sum(weights, axis=1, keep_dims=True)
        mixed = tl.dot(weights.to(tl.float16), v_tile, mixed * shrink)
        peak = new_peak
    tl.store(out + own, mixed / total, mask=query < queries)


def solve(q, k, v, out):
    heads, queries, _ = q.shape
    grid = (triton.cdiv(queries, QUERIES), heads)
    attend[grid](q, k, v, out, queries, k.shape[1], QUERIES, KEYS, num_stages=2)
