format: 1
title: Flash attention
arguments:
  q:   {dtype: float32, shape: [heads, tokens, 32]}
  k:   {dtype: float32, shape: [heads, tokens, 32]}
  v:   {dtype: float32, shape: [heads, tokens, 32]}
  out: {dtype: float32, shape: [heads, tokens, 32], role: output}
correctness: {points: 50, rtol: 2e-5, atol: 1e-4}
budgets:
  - counter: peak_device_bytes
    max: 2_621_440
    points: 15
    advice: Store no matrix of scores. Fold each score into a running peak, total and weighted sum.
  - counter: non_tensor_flops
    max: 205_000_000
    points: 5
    advice: Work each score out once, in one lane, and only as far as the block's last query. The online softmax needs no pass to find the peak.
  - counter: global_load_sectors
    max: 1_500_000
    points: 5
    advice: Load each tile of keys and values once for all the block's queries, into shared memory.
speed:
  size: {cuda: {heads: 48, tokens: 1024}, virtual: {heads: 8, tokens: 512}}
  flops: 2 * heads * tokens * (tokens + 1) * 32
  tiers:
    - {within: 12.0, points: 10, needs_budgets: true}
    - {within: 3.0, points: 25, needs_budgets: true}
hints:
  - Suppose that you have added up half of a row, and then meet a higher score. What one factor corrects everything so far?
  - First get it right key by key, with a warp for each query, a lane for each column and a warp_sum for each score. Then share tiles of 32 keys and values, and let each lane score a whole key.
  - For each tile, score is the sum of q_tile[warp, i] * k_tile[lane, i], scaled, or -inf if start + lane > query. Take new_peak = max(peak, warp_max(score)), multiply total and mixed by exp(peak - new_peak), add the lane's weight, exp(score - new_peak), to total, and add weight j times v_tile[j, lane] to mixed for each j. Store mixed / warp_sum(total).
