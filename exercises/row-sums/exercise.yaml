format: 1
title: Sum each row
arguments:
  a:   {dtype: float32, shape: [rows, cols]}
  out: {dtype: float32, shape: [rows], role: zeroed}
correctness: {points: 50, rtol: 1e-6, atol: 0, sum_length: cols}
budgets:
  # This leaves room for a second kernel that reads 32 parts of each row with a stride.
  - counter: wasted_bytes
    max: 3_000_000
    points: 20
    advice: Let the 32 threads of a warp read neighbouring elements of one row, not one element each of 32 rows.
speed:
  size: {cuda: {rows: 32768, cols: 1024}, virtual: {rows: 2048, cols: 512}}
  tiers:
    - {within: 5.0, points: 15}
    - {within: 2.0, points: 30, needs_budgets: true}
hints:
  - Stop the kernel at one load. How far apart are the addresses that threads 0, 1 and 2 are reading?
  - Give each row 32 threads. Lane 0 adds up columns 0, 32, 64 and so on, lane 1 columns 1, 33, 65. Then the 32 parts have to meet in out[row].
  - Launch rows * 32 threads. With row = cuda.grid(1) // 32 and lane = cuda.grid(1) % 32, guard row, add up a[row, col] for col in range(lane, cols, 32), and end with cuda.atomic.add(out, row, total).
