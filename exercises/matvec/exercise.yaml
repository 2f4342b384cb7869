format: 1
title: Multiply a matrix by a vector
arguments:
  a:   {dtype: float32, shape: [rows, cols]}
  x:   {dtype: float32, shape: [cols]}
  out: {dtype: float32, shape: [rows], role: output}
correctness: {points: 50, rtol: 1e-6, atol: 2e-6, sum_length: cols}
budgets:
  - counter: wasted_bytes
    max: 3_000_000
    points: 15
    advice: Let the 32 lanes of a warp read neighbouring elements of one row.
  - counter: atomic_conflicts
    max: 0
    points: 5
    advice: Add up the lanes' parts with cuda.shfl_down_sync, which needs no barrier and no atomic.
speed:
  size: {cuda: {rows: 8192, cols: 4096}, virtual: {rows: 2048, cols: 512}}
  tiers:
    - {within: 5.0, points: 15}
    - {within: 1.8, points: 30, needs_budgets: true}
hints:
  - This is row-sums with a weight for each column. How can 32 lanes add up their parts without an atomic?
  - Launch 32 threads for each row. Each lane adds up every 32nd product in a float32. Then all lanes run five shuffles, and one of them writes.
  - If row < rows, add a[row, col] * x[col] to total for col in range(lane, cols, 32). For offset in (16, 8, 4, 2, 1), total += cuda.shfl_down_sync(ALL_LANES, total, offset). Lane 0 stores out[row] = total.
