format: 1
title: Softmax, a row at a time
requires: [triton]
arguments:
  x:           {dtype: float32, shape: [rows, cols]}
  temperature: {dtype: float32}
  out:         {dtype: float32, shape: [rows, cols], role: output}
correctness: {points: 50, rtol: 2e-4, atol: 1e-9}
budgets:
  - counter: global_bytes
    max: 4_400_000
    points: 25
    advice: Load the whole row once, as one block, and keep it for the peak, the sum and the result.
speed:
  size: {cuda: {rows: 32_768, cols: 1008}, virtual: {rows: 1024, cols: 496}}
  tiers:
    - {within: 4.0, points: 10}
    - {within: 1.5, points: 25, needs_budgets: true}
hints:
  - If a program holds a whole row in one block, how many times must it read that row? How long must the block be?
  - Launch a program for each row, with BLOCK = triton.next_power_of_2(cols). The places past the row's end must lose the maximum and add nothing to the sum. One filler does both.
  - Load with other=-float("inf"), whose exponential is 0. Take terms = tl.exp((scores - tl.max(scores)) / temperature), and store terms / tl.sum(terms) under the same mask.
