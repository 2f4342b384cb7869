"""One program for each head, which folds in a block of the cache at a time.

Expected: full-marks
"""

import triton
import triton.language as tl

BLOCK = 64


@triton.jit
def decode(q, keys, values, out, capacity, length, scale, DIM: tl.constexpr, BLOCK: tl.constexpr):
    head, col = tl.program_id(0), tl.arange(0, DIM)
    query = tl.load(q + head * DIM + col)
    peak, total = -float("inf"), 0.0
    weighted = tl.zeros([BLOCK, DIM], tl.float32)
    for start in range(0, length, BLOCK):
        token = start + tl.arange(0, BLOCK)[:, None]
        at, cached = (head * capacity + token) * DIM + col[None, :], token < length
        products = tl.load(keys + at, mask=cached, other=0.0) * query[None, :]
        scores = tl.where(cached, tl.sum(products, axis=1, keep_dims=True) * scale, -float("inf"))

        new_peak = tl.maximum(peak, tl.max(scores))
        shrink, weights = tl.exp(peak - new_peak), tl.exp(scores - new_peak)
        total = total * shrink + tl.sum(weights)
        weighted = weighted * shrink + weights * tl.load(values + at, mask=cached, other=0.0)
        peak = new_peak
    tl.store(out + head * DIM + col, tl.sum(weighted, axis=0) / total)


def solve(q, keys, values, length, out):
    heads, capacity, dim = keys.shape
    decode[(heads,)](q, keys, values, out, capacity, length, dim**-0.5, dim, BLOCK, num_warps=8)
