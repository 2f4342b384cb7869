format: 1
title: A sparse matrix times a vector
arguments:
  starts:  {dtype: int32, shape: [rows + 1]}
  columns: {dtype: int32, shape: [nnz]}
  values:  {dtype: float32, shape: [nnz]}
  x:       {dtype: float32, shape: [rows]}
  y:       {dtype: float32, shape: [rows], role: output}
correctness: {points: 50, rtol: 2e-5, atol: 1e-6}
budgets:
  - counter: global_sectors
    max: 520_000
    points: 20
    advice: Give each row a warp, whose lanes read neighbouring entries.
speed:
  size: {cuda: {rows: 262_144}, virtual: {rows: 4096}}
  tiers:
    - {within: 5.0, points: 15}
    - {within: 2.0, points: 30, needs_budgets: true}
hints:
  - With a thread for each row, how far apart are the entries that neighbouring threads read? When does a warp finish?
  - Give each row a warp, as in row-sums. Only the ends of the loop differ, and they come from starts.
  - Each lane adds up values[i] * x[columns[i]], from starts[row] + lane to before starts[row + 1], in steps of 32. Shuffles join the lanes' sums, and lane 0 stores y[row], even for an empty row.
