"""Attention on tensor cores. README.md has the lesson."""

import triton
import triton.language as tl

QUERIES, KEYS = 64, 64


@triton.jit
def attend(q, k, v, out, queries, keys, QUERIES: tl.constexpr, KEYS: tl.constexpr):
    # TODO: load this program's tile of queries.
    # TODO: fold in each tile of keys and values.
    # TODO: store the result.
    pass


def solve(q, k, v, out):
    heads, queries, _ = q.shape
    grid = (triton.cdiv(queries, QUERIES), heads)
    attend[grid](q, k, v, out, queries, k.shape[1], QUERIES, KEYS, num_stages=2)
