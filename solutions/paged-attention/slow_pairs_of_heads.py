"""A program for each two heads, so each key and value is loaded twice.

Expected: slow
"""

import triton
import triton.language as tl


@triton.jit
def attend(q, keys, values, table, lengths, out, groups, most, HEADS: tl.constexpr):
    sequence, group = tl.program_id(0), tl.program_id(1)
    head = tl.program_id(2) * HEADS + tl.arange(0, HEADS)[:, None, None]
    slot, col = tl.arange(0, 16)[None, :, None], tl.arange(0, 64)[None, None, :]
    own = ((sequence * groups + group) * 4 + head) * 64 + col
    query, length = tl.load(q + own) / 8, tl.load(lengths + sequence)

    # Each slot has an online softmax of its own, so that warps need not meet in the loop.
    peak = tl.full([HEADS, 16, 1], -1e30, tl.float32)
    total, mixed = tl.zeros([HEADS, 16, 1], tl.float32), tl.zeros([HEADS, 16, 64], tl.float32)
    for i in range(tl.cdiv(length, 16)):
        page = tl.load(table + sequence * most + i)
        at, filled = ((page * groups + group) * 16 + slot) * 64 + col, 16 * i + slot < length
        products = query * tl.load(keys + at, mask=filled, other=0.0)
        scores = tl.where(filled, tl.sum(products, axis=2, keep_dims=True), -float("inf"))
        new_peak = tl.maximum(peak, scores)
        shrink, weights = tl.exp(peak - new_peak), tl.exp(scores - new_peak)
        peak, total = new_peak, total * shrink + weights
        mixed = mixed * shrink + weights * tl.load(values + at, mask=filled, other=0.0)

    shrink = tl.exp(peak - tl.max(peak, axis=1, keep_dims=True))
    total = tl.sum(total * shrink, axis=1, keep_dims=True)
    tl.store(out + own, tl.sum(mixed * shrink, axis=1, keep_dims=True) / total)


def solve(q, keys, values, table, lengths, out):
    sequences, groups = q.shape[:2]
    launch = attend[sequences, groups, 2]
    launch(q, keys, values, table, lengths, out, groups, table.shape[1], HEADS=2, num_warps=8)
