format: 1
title: A dense layer
arguments:
  x:    {dtype: float32, shape: [m, k]}
  w:    {dtype: float32, shape: [k, n]}
  bias: {dtype: float32, shape: [n]}
  out:  {dtype: float32, shape: [m, n], role: output}
correctness: {points: 50, rtol: 1e-6, atol: 5e-6, sum_length: k}
budgets:
  - counter: launches
    max: 1
    points: 15
    advice: Add the bias and apply ReLU in the product's own kernel, while the sum is still in a register.
  # Not sectors: a patch in registers with no tile loads with a stride, and is faster than plain tiles.
  - counter: global_load_requests
    max: 350_000
    points: 5
    advice: Load tiles of x and w once for the whole block, into shared memory, as in matmul.
speed:
  size: {cuda: {m: 8192, k: 256, n: 2048}, virtual: {m: 1024, k: 32, n: 512}}
  flops: 2 * m * k * n
  # The reference has register tiles, and plain shared tiles must earn full marks too.
  tiers:
    - {within: 8.0, points: 15}
    - {within: 4.0, points: 30, needs_budgets: true}
hints:
  - Where is an element of x @ w just before your matmul stores it? What else does its final value depend on?
  - Copy your tiled matmul, and pass it bias as well. Leave the loop over the tiles as it is, and change only the store at the end.
  - After the loop, if row < m and col < n, store out[row, col] = max(total + bias[col], float32(0)).
