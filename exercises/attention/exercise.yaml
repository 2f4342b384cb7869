format: 1
title: Causal attention
arguments:
  q:   {dtype: float32, shape: [heads, tokens, dim]}
  k:   {dtype: float32, shape: [heads, tokens, dim]}
  v:   {dtype: float32, shape: [heads, tokens, dim]}
  out: {dtype: float32, shape: [heads, tokens, dim], role: output}
correctness: {points: 50, rtol: 2e-5, atol: 1e-4}
budgets:
  # Tensor cores take several products to reach float32 accuracy, so theirs are counted apart.
  - counter: non_tensor_flops
    max: 54_000_000
    points: 10
    advice: &skip Skip the tiles above the diagonal in both matmuls, since the mask throws them away.
  # With three products for each, tiles of 64 take three quarters of the whole square's 201 million.
  - {counter: flops, max: 180_000_000, points: 5, advice: *skip}
  - counter: global_load_sectors
    max: 1_600_000
    points: 10
    advice: Pass both matmuls through tiles in shared memory, and load the tile of k along its rows.
speed:
  size:
    cuda: {heads: 48, tokens: 1024, dim: 64}
    virtual: {heads: 16, tokens: 128, dim: 64}
  flops: 2 * heads * tokens * (tokens + 1) * dim
  tiers:
    - {within: 6.0, points: 10}
    - {within: 2.0, points: 25, needs_budgets: true}
hints:
  - Draw the square of scores for one head, and shade what the mask throws away. Which blocks, and which steps of a loop, touch only the shaded part?
  - Use three kernels. A tiled q @ k.T stores the scores with key <= query, a softmax runs over the first query + 1 of each row, and a tiled matmul with v stops at the diagonal.
  - In score, return if blockIdx.x > blockIdx.y, add q_tile[y, i] * k_tile[x, i], and store total / math.sqrt(float32(dim)). In mix, loop over range(0, (blockIdx.y + 1) * TILE, TILE), and load a weight only if query < tokens and start + x <= query, or else a zero.
