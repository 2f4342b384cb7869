format: 1
title: Add a bias to every row
arguments:
  x:    {dtype: float32, shape: [rows, cols]}
  bias: {dtype: float32, shape: [cols]}
  out:  {dtype: float32, shape: [rows, cols], role: output}
correctness: {points: 50, rtol: 0, atol: 0}
budgets:
  - counter: wasted_bytes
    max: 2_000_000
    points: 15
    advice: Let x pick the column, with "col, row = cuda.grid(2)", in blocks 8 or more threads wide.
speed:
  size: {cuda: {rows: 4096, cols: 8192}, virtual: {rows: 512, cols: 1024}}
  tiers:
    - {within: 4.0, points: 15}
    - {within: 2.2, points: 35, needs_budgets: true}
hints:
  - Give every element a thread. How many blocks does that take across the matrix, and how many down it?
  - The grid is (blocks across, blocks down), so its first number comes from the columns. A thread has an element only if both its row and its column exist.
  - Take col, row = cuda.grid(2), and guard with "if row < out.shape[0] and col < out.shape[1]". Launch ((cols + WIDTH - 1) // WIDTH, (rows + HEIGHT - 1) // HEIGHT) blocks.
