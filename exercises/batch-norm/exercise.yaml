format: 1
title: Batch normalisation
arguments:
  x:    {dtype: float32, shape: [rows, cols]}
  gain: {dtype: float32, shape: [cols]}
  bias: {dtype: float32, shape: [cols]}
  out:  {dtype: float32, shape: [rows, cols], role: output}
correctness: {points: 50, rtol: 0, atol: 5e-4}
budgets:
  - counter: touched_bytes
    max: 7_300_000
    points: 10
    advice: Find both statistics in one pass over x, from each value's distance to its column's first.
  - counter: wasted_bytes
    max: 2_000_000
    points: 10
    advice: Let a warp's lanes take neighbouring columns, and each lane walk down its own.
speed:
  size: {cuda: {rows: 262_144, cols: 256}, virtual: {rows: 8192, cols: 64}}
  tiers:
    - {within: 5.0, points: 15}
    - {within: 2.0, points: 30, needs_budgets: true}
hints:
  - With a thread for each column, how many warps are at work on 64 columns? What else can be shared out, and how do the shares come together?
  - In a first kernel, each thread takes some dozens of rows of one column. It adds up their distances from x[0, col] and the squares of those, and adds both to zeroed scratch memory with atomics. A second kernel writes out.
  - With shift = x[0, col], mean is sums[0, col] / rows and variance is sums[1, col] / rows - mean * mean. Write (x - shift - mean) / sqrt(variance + 1e-5) * gain + bias.
