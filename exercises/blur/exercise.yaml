format: 1
title: Blur an image in two passes
arguments:
  image:   {dtype: float32, shape: [rows, cols]}
  weights: {dtype: float32, shape: [13]}
  out:     {dtype: float32, shape: [rows, cols], role: output}
correctness: {points: 50, rtol: 1e-5, atol: 1e-6}
budgets:
  - counter: flops
    max: 15_000_000
    points: 15
    advice: Filter along the rows, and then filter that result down the columns.
  - counter: global_store_sectors
    max: 50_000
    points: 5
    advice: In both passes, let neighbouring threads take neighbouring columns.
speed:
  size: {cuda: {rows: 4096, cols: 4096}, virtual: {rows: 256, cols: 512}}
  flops: 52 * rows * cols
  tiers:
    - {within: 7.0, points: 15}
    - {within: 2.0, points: 30, needs_budgets: true}
hints:
  - In the sum for one pixel, weights[i] multiplies a whole inner sum. Which other pixels need that same inner sum?
  - One kernel filters each row into scratch memory of the image's shape. A second filters that down the columns, into out. In both, threadIdx.x picks the column.
  - The first adds up weights[j] * image[row, col + j - RADIUS], and the second weights[i] * across[row + i - RADIUS, col]. Leave out a term whose index is negative or too large.
