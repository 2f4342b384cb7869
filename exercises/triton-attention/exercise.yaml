format: 1
title: Attention on tensor cores
requires: [triton, tensor-cores]
arguments:
  q:   {dtype: float16, shape: [heads, queries, 64]}
  k:   {dtype: float16, shape: [heads, keys, 64]}
  v:   {dtype: float16, shape: [heads, keys, 64]}
  out: {dtype: float16, shape: [heads, queries, 64], role: output}
# The weights are rounded to float16 for the second product.
correctness: {points: 50, rtol: 4e-3, atol: 3e-3}
budgets:
  - counter: peak_device_bytes
    max: 2_400_000
    points: 15
    advice: Store no matrix of scores. Fold each tile of them into a running peak, total and weighted sum.
  - counter: tensor_instructions
    max: 72_000
    points: 10
    advice: Give tl.dot float16 operands in both products, and work out each score only once.
speed:
  size: {cuda: {heads: 48, queries: 1024, keys: 1024}, virtual: {heads: 16, queries: 256, keys: 256}}
  flops: 4 * heads * queries * keys * 64
  tiers:
    - {within: 4.0, points: 10}
    - {within: 1.7, points: 25, needs_budgets: true}
hints:
  - Write down the shape of every block first. What does a program keep from one tile of keys to the next, and in which type?
  - Keep a peak and a total for each query, and a float32 block of weighted values. For each tile, get the scores from one tl.dot, set those of missing keys to minus infinity, rescale what you have, and add a second tl.dot. Divide once, at the end.
  - Take scores = tl.dot(q_tile, k_tile.T) / 8, and tl.where on key < keys. With new_peak as the maximum of peak and each row's scores, shrink = tl.exp(peak - new_peak) and weights = tl.exp(scores - new_peak). Multiply total and mixed by shrink, and add the rows' sums of weights and tl.dot(weights.to(tl.float16), v_tile).
