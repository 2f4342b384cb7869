format: 1
title: Multiply two matrices
arguments:
  a:   {dtype: float32, shape: [m, k]}
  b:   {dtype: float32, shape: [k, n]}
  out: {dtype: float32, shape: [m, n], role: output}
correctness: {points: 50, rtol: 1e-6, atol: 5e-6, sum_length: k}
budgets:
  # Not sectors: a patch in registers with no tile loads with a stride, and is faster than plain tiles.
  - counter: global_load_requests
    max: 1_200_000
    points: 20
    advice: Load each tile of a and b once for the whole block, into shared memory.
speed:
  size: {cuda: {m: 2048, k: 2048, n: 2048}, virtual: {m: 1024, k: 128, n: 512}}
  flops: 2 * m * k * n
  tiers:
    - {within: 6.0, points: 15}
    - {within: 2.0, points: 30}
hints:
  - Start with one thread for each element of out, with threadIdx.x picking the column. Then count how many threads of a block read the same element of a.
  - Walk along k a tile at a time. Each thread loads one element of a and one of b into shared memory, or a zero beyond the edge. Then each adds up TILE products from the tiles.
  - For each start in range(0, k, TILE), load a_tile[y, x] = a[row, start + x] and b_tile[y, x] = b[start + y, col], call cuda.syncthreads(), add a_tile[y, i] * b_tile[i, x] for each i, and call cuda.syncthreads() again.
