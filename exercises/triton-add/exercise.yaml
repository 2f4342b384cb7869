format: 1
title: A first kernel in Triton
requires: [triton]
arguments:
  a:     {dtype: float32, shape: [n]}
  b:     {dtype: float32, shape: [n]}
  alpha: {dtype: float32}
  out:   {dtype: float32, shape: [n], role: output}
correctness: {points: 60}
budgets:
  - counter: wasted_bytes
    max: 2_100_000
    points: 15
    advice: Give each program a block of consecutive elements, not one element or a scattered set.
speed:
  size: {cuda: {n: 33_554_432}, virtual: {n: 524_288}}
  tiers:
    - {within: 5.0, points: 10}
    - {within: 1.6, points: 25, needs_budgets: true}
hints:
  - Program 2 has a block of 1,024 elements. Which is its first? And which of them exist, if n is 2,100?
  - Add the program's first index to tl.arange(0, BLOCK), and compare the result with n to get a mask. Both loads and the store need it. The grid must round up.
  - With i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), load a + i and b + i with mask=i < n, and store to out + i with the same mask. Launch (triton.cdiv(n, BLOCK),) programs.
