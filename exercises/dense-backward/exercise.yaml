format: 1
title: A dense layer, backward
arguments:
  x:  {dtype: float32, shape: [m, k]}
  w:  {dtype: float32, shape: [k, n]}
  dy: {dtype: float32, shape: [m, n]}
  dx: {dtype: float32, shape: [m, k], role: output, sum_length: n}
  dw: {dtype: float32, shape: [k, n], role: output, sum_length: m}
  db: {dtype: float32, shape: [n], role: output, sum_length: m}
correctness: {points: 50, rtol: 1e-5, atol: 1e-5}
budgets:
  - counter: global_load_requests
    max: 280_000
    points: 10
    advice: Both products are matmuls, so share their loads through tiles.
  - counter: wasted_bytes
    max: 2_000_000
    points: 10
    advice: Load each tile along its rows as they lie in memory, and turn it in shared memory.
speed:
  size: {cuda: {m: 2048, k: 2048, n: 2048}, virtual: {m: 256, k: 192, n: 256}}
  flops: 4 * m * k * n
  tiers:
    - {within: 4.0, points: 15}
    - {within: 1.8, points: 30, needs_budgets: true}
hints:
  - Let the shapes guide you. Which product of two of x, w and dy, with one of them transposed, has the shape of dx? Which has that of dw?
  - dx is dy @ w.T, dw is x.T @ dy, and db is the sum of dy's rows. One tiled matmul serves for both products if it can be told to turn either tile as it stores it in shared memory.
  - For a tile of a.T whose corner is (top, left), let thread (x, y) load a[left + y, top + x] and store it at tile[x, y]. Give the tile a spare column. For db, give each column a thread, so that a warp reads along a row.
