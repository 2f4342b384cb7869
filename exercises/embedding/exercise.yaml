format: 1
title: Look up embeddings
arguments:
  ids:   {dtype: int32, shape: [tokens]}
  table: {dtype: float32, shape: [vocab, width]}
  out:   {dtype: float32, shape: [tokens, width], role: output}
correctness: {points: 50, rtol: 0, atol: 0}
budgets:
  - counter: wasted_bytes
    max: 2_000_000
    points: 20
    advice: Let the lanes of a warp copy neighbouring values of one token's row.
speed:
  size:
    cuda: {tokens: 32768, vocab: 32768, width: 1024}
    virtual: {tokens: 2048, vocab: 2048, width: 256}
  tiers:
    - {within: 3.0, points: 15}
    - {within: 1.6, points: 30, needs_budgets: true}
hints:
  - The rows are scattered, but the values within a row are not. Which of the two should neighbouring threads differ in?
  - Give each token a whole warp. Every lane reads the same id, and then they copy that row 32 values at a time.
  - With token = blockIdx.x * WARPS + threadIdx.y, and only if token < ids.size, run out[token, col] = table[ids[token], col] for col in range(threadIdx.x, width, 32).
