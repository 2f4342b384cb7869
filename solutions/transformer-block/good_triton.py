"""Five launches: a matmul normalises its own rows as it loads them.

Expected: full-marks
"""

import triton
import triton.language as tl

TILE = tl.constexpr(32)  # Also a head's width.


@triton.jit
def moments(a, row, m, k):
    """Each row's mean, and 1 over its deviation. Values are measured from the row's first."""
    shift = tl.load(a + row * k, mask=row < m, other=0.0)
    sums, squares = tl.zeros([TILE, TILE], tl.float32), tl.zeros([TILE, TILE], tl.float32)
    for start in range(0, k, TILE):
        at = row * k + start + tl.arange(0, TILE)[None, :]
        values = tl.load(a + at, mask=row < m, other=0.0) - shift
        sums, squares = sums + values, squares + values * values
    mean = tl.sum(sums, axis=1, keep_dims=True) / k
    variance = tl.sum(squares, axis=1, keep_dims=True) / k - mean * mean
    return shift + mean, tl.rsqrt(variance + 1e-5)


@triton.jit
def matmul(a, w, residual, out, m, k, n, GELU: tl.constexpr):
    """With no residual to add, the product begins a half of the block, and so normalises."""
    row = tl.program_id(1) * TILE + tl.arange(0, TILE)[:, None]
    col = tl.program_id(0) * TILE + tl.arange(0, TILE)[None, :]
    if residual is None:
        mean, scale = moments(a, row, m, k)
    total = tl.zeros([TILE, TILE], tl.float32)
    for start in range(0, k, TILE):
        i = start + tl.arange(0, TILE)
        left = tl.load(a + row * k + i[None, :], mask=(row < m) & (i[None, :] < k), other=0.0)
        right = tl.load(w + i[:, None] * n + col, mask=(i[:, None] < k) & (col < n), other=0.0)
        if residual is None:
            left = (left - mean) * scale
        total = tl.dot(left, right, total, input_precision="ieee")
    inside = (row < m) & (col < n)
    if GELU:
        total *= tl.sigmoid(1.5957691 * (total + 0.044715 * total * total * total))
    if residual is not None:
        total += tl.load(residual + row * n + col, mask=inside, other=0.0)
    tl.store(out + row * n + col, total, mask=inside)


@triton.jit
def attend(qkv, out, tokens, width, scale):
    first, col = tl.program_id(0) * TILE, tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    query = first + tl.arange(0, TILE)[:, None]
    queries = tl.load(qkv + query * 3 * width + col, mask=query < tokens, other=0.0) * scale
    peak = tl.full([TILE, 1], -float("inf"), tl.float32)
    total, mixed = tl.zeros([TILE, 1], tl.float32), tl.zeros([TILE, TILE], tl.float32)
    for start in range(0, first + TILE, TILE):
        key = start + tl.arange(0, TILE)[:, None]
        keys = tl.load(qkv + (3 * key + 1) * width + col, mask=key < tokens, other=0.0)
        values = tl.load(qkv + (3 * key + 2) * width + col, mask=key < tokens, other=0.0)
        scores = tl.dot(queries, keys.T, input_precision="ieee")
        scores = tl.where(query >= key.T, scores, -float("inf"))
        new_peak = tl.maximum(peak, tl.max(scores, axis=1, keep_dims=True))
        shrink, weights = tl.exp(peak - new_peak), tl.exp(scores - new_peak)
        total = total * shrink + tl.sum(weights, axis=1, keep_dims=True)
        mixed = tl.dot(weights, values, mixed * shrink, input_precision="ieee")
        peak = new_peak
    tl.store(out + query * width + col, mixed / total, mask=query < tokens)


def product(a, w, out, residual=None, gelu=False):
    (m, k), n = a.shape, w.shape[1]
    grid = triton.cdiv(n, TILE.value), triton.cdiv(m, TILE.value)
    matmul[grid](a, w, residual, out, m, k, n, gelu)
    return out


def solve(x, w_qkv, w_out, w_up, w_down, out):
    (tokens, width), attended = x.shape, x.new_empty(x.shape)
    qkv = product(x, w_qkv, x.new_empty(tokens, 3 * width))
    grid = triton.cdiv(tokens, TILE.value), width // TILE.value
    attend[grid](qkv, attended, tokens, width, TILE.value**-0.5)
    h = product(attended, w_out, x.new_empty(x.shape), residual=x)
    inner = product(h, w_up, x.new_empty(tokens, len(w_down)), gelu=True)
    product(inner, w_down, out, residual=h)
