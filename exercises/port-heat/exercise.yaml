format: 1
title: Port a heat simulation
arguments:
  plate: {dtype: float32, shape: [rows, cols]}
  rate:  {dtype: float32}
  steps: {}
  out:   {dtype: float32, shape: [rows, cols], role: output}
correctness: {points: 50, rtol: 2e-6, atol: 0, sum_length: steps}
budgets:
  # Only stores count: a thread with several cells loads their neighbours with a stride, from L1.
  - counter: global_store_sectors
    max: 1_000_000
    points: 15
    advice: Let x pick the column, with "col, row = cuda.grid(2)", in blocks 16 or 32 threads wide.
speed:
  size:
    cuda: {rows: 4096, cols: 4096, steps: 10}
    # Two plates of this size do not fit in L2, so each step pays for its bytes, as on a card.
    virtual: {rows: 1024, cols: 1024, steps: 4}
  bytes: 8 * rows * cols * steps
  flops: 7 * rows * cols * steps
  cpu_gain: true
  tiers:
    - {within: 5.0, points: 15}
    - {within: 2.2, points: 35, needs_budgets: true}
hints:
  - Which of the three loops have turns that do not depend on each other? Those become the grid, and the other stays in solve.
  - Write a kernel for one step, which reads old and writes new. An edge cell is just copied. Launch it once for each step, and never let it write to plate.
  - Make spare = cuda.device_array_like(out), and start with old = plate. At each step, launch from old into whichever of out and spare is not old. Begin with out if steps is odd, so that the last step lands there.
