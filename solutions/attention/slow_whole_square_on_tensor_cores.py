"""Tensor cores multiply the tiles above the diagonal too, and the mask throws those away.

Expected: slow
"""

import triton
import triton.language as tl

TILE = 32


@triton.jit
def attend(q, k, v, out, tokens, dim, scale, DIM: tl.constexpr, TILE: tl.constexpr):
    first = tl.program_id(0) * TILE
    query, col = first + tl.arange(0, TILE)[:, None], tl.arange(0, DIM)[None, :]
    head = tl.program_id(1) * tokens * dim + col
    inside = (query < tokens) & (col < dim)
    queries = tl.load(q + head + query * dim, mask=inside, other=0.0)

    peak = tl.full([TILE, 1], -float("inf"), tl.float32)
    total = tl.zeros([TILE, 1], tl.float32)
    weighted = tl.zeros([TILE, DIM], tl.float32)
    for start in range(0, tokens, TILE):
        key = start + tl.arange(0, TILE)[:, None]
        exists = (key < tokens) & (col < dim)
        keys = tl.load(k + head + key * dim, mask=exists, other=0.0)
        values = tl.load(v + head + key * dim, mask=exists, other=0.0)
        scores = tl.dot(queries, keys.T, input_precision="tf32x3") * scale
        scores = tl.where(query >= key.T, scores, -float("inf"))

        new_peak = tl.maximum(peak, tl.max(scores, axis=1, keep_dims=True))
        shrink, weights = tl.exp(peak - new_peak), tl.exp(scores - new_peak)
        total = total * shrink + tl.sum(weights, axis=1, keep_dims=True)
        weighted = tl.dot(weights, values, weighted * shrink, input_precision="tf32x3")
        peak = new_peak
    tl.store(out + head + query * dim, weighted / total, mask=inside)


def solve(q, k, v, out):
    heads, tokens, dim = q.shape
    padded = max(triton.next_power_of_2(dim), 16)  # The least that tl.dot takes.
    attend[triton.cdiv(tokens, TILE), heads](q, k, v, out, tokens, dim, dim**-0.5, padded, TILE)
