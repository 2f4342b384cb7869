"""One kernel stores every score, and another reads them back.

Expected: slow
"""

import torch
import triton
import triton.language as tl

QUERIES, KEYS = 64, 64


@triton.jit
def score(q, k, stored, queries, keys, QUERIES: tl.constexpr, KEYS: tl.constexpr):
    head, feature = tl.program_id(1), tl.arange(0, 64)[None, :]
    query = tl.program_id(0) * QUERIES + tl.arange(0, QUERIES)[:, None]
    key = tl.program_id(2) * KEYS + tl.arange(0, KEYS)
    q_tile = tl.load(q + (head * queries + query) * 64 + feature, query < queries, 0.0)
    k_tile = tl.load(k + (head * keys + key[:, None]) * 64 + feature, key[:, None] < keys, 0.0)
    inside = (query < queries) & (key[None, :] < keys)
    place = (head * queries + query) * keys + key[None, :]
    tl.store(stored + place, tl.dot(q_tile, k_tile.T) * 0.125, mask=inside)


@triton.jit
def attend(stored, v, out, queries, keys, QUERIES: tl.constexpr, KEYS: tl.constexpr):
    head, feature = tl.program_id(1), tl.arange(0, 64)[None, :]
    query = tl.program_id(0) * QUERIES + tl.arange(0, QUERIES)[:, None]
    own = (head * queries + query) * 64 + feature

    peak = tl.full((QUERIES, 1), -float("inf"), tl.float32)
    total = tl.zeros((QUERIES, 1), tl.float32)
    mixed = tl.zeros((QUERIES, 64), tl.float32)
    for start in range(0, keys, KEYS):
        key = start + tl.arange(0, KEYS)
        place = (head * keys + key[:, None]) * 64 + feature
        inside = (query < queries) & (key[None, :] < keys)
        v_tile = tl.load(v + place, mask=key[:, None] < keys, other=0.0)
        row = stored + (head * queries + query) * keys
        scores = tl.load(row + key[None, :], mask=inside, other=-float("inf"))

        new_peak = tl.maximum(peak, tl.max(scores, axis=1, keep_dims=True))
        shrink, weights = tl.exp(peak - new_peak), tl.exp(scores - new_peak)
        total = total * shrink + tl.sum(weights, axis=1, keep_dims=True)
        mixed = tl.dot(weights.to(tl.float16), v_tile, mixed * shrink)
        peak = new_peak
    tl.store(out + own, mixed / total, mask=query < queries)


def solve(q, k, v, out):
    heads, queries, _ = q.shape
    grid = (triton.cdiv(queries, QUERIES), heads)
    keys = k.shape[1]
    stored = q.new_empty(heads, queries, keys, dtype=torch.float32)
    score[(*grid, triton.cdiv(keys, KEYS))](q, k, stored, queries, keys, QUERIES, KEYS)
    attend[grid](stored, v, out, queries, keys, QUERIES, KEYS, num_stages=2)
