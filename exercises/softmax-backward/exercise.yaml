format: 1
title: Softmax, backward
arguments:
  y:  {dtype: float32, shape: [rows, cols]}
  dy: {dtype: float32, shape: [rows, cols]}
  dx: {dtype: float32, shape: [rows, cols], role: output}
correctness: {points: 50, rtol: 1e-5, atol: 2e-6}
budgets:
  - counter: touched_bytes
    max: 7_500_000
    points: 10
    advice: Find a row's sum and write its gradient in one kernel, while the row is in the cache.
  - counter: wasted_bytes
    max: 2_000_000
    points: 10
    advice: Give each row a warp, whose lanes read neighbouring columns.
speed:
  size: {cuda: {rows: 32_768, cols: 1024}, virtual: {rows: 2048, cols: 256}}
  tiers:
    - {within: 5.0, points: 15}
    - {within: 2.5, points: 30, needs_budgets: true}
hints:
  - Write out the sum for dx[j], and take y[j] out of it. What is left that does not depend on j?
  - dx = y * (dy - s), where s is the row's sum of y * dy. Give each row a warp, as in softmax.
  - Each lane adds up y * dy over every 32nd column. Shuffles by xor, at distances from 16 down to 1, give all lanes the row's sum. A second loop over the same columns writes dx.
