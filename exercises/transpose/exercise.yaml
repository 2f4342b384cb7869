format: 1
title: Transpose a matrix
arguments:
  a:   {dtype: float32, shape: [rows, cols]}
  out: {dtype: float32, shape: [cols, rows], role: output}
correctness: {points: 50, rtol: 0, atol: 0}
budgets:
  - counter: wasted_bytes
    max: 2_500_000
    points: 15
    advice: Let neighbouring threads touch neighbouring addresses, in the store as well as the load.
  - counter: bank_conflicts
    max: 100_000
    points: 5
    advice: Pad each row of the tile by one element, so that a column spreads over all the banks.
speed:
  size: {cuda: {rows: 4096, cols: 4096}, virtual: {rows: 1024, cols: 1024}}
  tiers:
    - {within: 2.0, points: 15}
    # Caches let some naive kernels keep up with a tile that is written plainly.
    - {within: 1.7, points: 30, needs_budgets: true}
hints:
  - Follow one warp. Are the 32 addresses that it reads next to each other? And the 32 that it writes?
  - Copy a square of the matrix into shared memory row by row, wait at a barrier, and write it out row by row too. Only the shared tile is read down its columns.
  - Declare the tile as (32, 33). Load tile[ty, tx] = a[top + ty, left + tx], call cuda.syncthreads(), then store out[left + ty, top + tx] = tile[tx, ty]. Each of the two needs its own guard.
