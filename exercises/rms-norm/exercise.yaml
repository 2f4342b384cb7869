format: 1
title: RMS norm with the residual
arguments:
  x:        {dtype: float16, shape: [rows, cols]}
  residual: {dtype: float32, shape: [rows, cols], role: in-out}
  gain:     {dtype: float32, shape: [cols]}
  out:      {dtype: float16, shape: [rows, cols], role: output}
correctness: {points: 50}
budgets:
  - counter: touched_bytes
    max: 10_000_000
    points: 15
    advice: Add, store the new residual and normalise in one kernel, with no scratch copy of the rows.
  # Eight columns for each thread, as Triton deals them, use half of each float32 sector at a time.
  - counter: wasted_bytes
    max: 20_000_000
    points: 5
    advice: Let neighbouring threads take neighbouring columns of one row.
speed:
  size: {cuda: {rows: 32768, cols: 1024}, virtual: {rows: 1024, cols: 1024}}
  tiers:
    - {within: 4.0, points: 15}
    - {within: 2.0, points: 30, needs_budgets: true}
hints:
  - This is layer-norm with less to do. At which moment does a thread have an element's new residual in a register, and what else can it do with it then?
  - Give each row a warp. Its first loop adds x to residual, stores that, and adds up the squares. After the shuffles, a second loop over the same columns writes out.
  - Widen x to float32 before you add. The scale is the reciprocal root of total / cols + 1e-6. In the second loop, residual already holds the sum, so store residual * scale * gain and do not add x again.
