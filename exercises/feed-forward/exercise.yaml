format: 1
title: A feed-forward layer
arguments:
  x:   {dtype: float32, shape: [tokens, width]}
  w1:  {dtype: float32, shape: [width, hidden]}
  b1:  {dtype: float32, shape: [hidden]}
  w2:  {dtype: float32, shape: [hidden, width]}
  b2:  {dtype: float32, shape: [width]}
  out: {dtype: float32, shape: [tokens, width], role: output}
correctness: {points: 50, rtol: 2e-5, atol: 5e-5}
budgets:
  - counter: launches
    max: 2
    points: 15
    advice: Add the bias and apply GELU inside the matmul, just before it stores each sum.
  # Not sectors: a patch in registers with no tile loads with a stride, and is faster than plain tiles.
  - counter: global_load_requests
    max: 1_200_000
    points: 10
    advice: Share tiles of both matrices within each block, in both matmuls.
speed:
  size:
    cuda: {tokens: 4096, width: 768, hidden: 3072}
    virtual: {tokens: 2048, width: 64, hidden: 256}
  flops: 4 * tokens * width * hidden
  tiers:
    - {within: 6.0, points: 10}
    - {within: 2.0, points: 25, needs_budgets: true}
hints:
  - Which steps need only the value that a thread already holds, and which need the work of other blocks?
  - Write one tiled matmul that adds a bias and, if a flag says so, applies GELU. Launch it twice, with a scratch array in between.
  - After the loop over tiles, and inside the guard, do total += bias[col] and store gelu(total) if activate else total. Launch it with (x, w1, b1, True, inner) and then with (inner, w2, b2, False, out), each over a grid that covers its own output.
