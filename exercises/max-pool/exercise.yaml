format: 1
title: Max pooling
arguments:
  x: {dtype: float32, shape: [channels, rows, cols]}
  window: {dtype: int32}
  stride: {dtype: int32}
  pad:    {dtype: int32}
  out:
    dtype: float32
    shape: [channels, (rows + 2 * pad - window) // stride + 1, (cols + 2 * pad - window) // stride + 1]
    role: output
correctness: {points: 60, rtol: 0, atol: 0}
budgets:
  - counter: touched_bytes
    max: 3_300_000
    points: 10
    advice: Make no padded copy, and work out only the windows that the stride keeps.
  - counter: global_store_sectors
    max: 24_000
    points: 10
    advice: Let neighbouring threads take neighbouring columns of out.
speed:
  size:
    cuda: {channels: 256, rows: 512, cols: 512}
    virtual: {channels: 8, rows: 256, cols: 256}
  tiers:
    - {within: 4.0, points: 10}
    - {within: 2.0, points: 20, needs_budgets: true}
hints:
  - Start from an element of out, not of x. Where does its window begin, and which of its places are really in x?
  - Give each element of out a thread, with the column along x and the channel along z of the grid. Start its maximum at minus infinity.
  - The window's first row is top = row * stride - pad. Go over range(max(top, 0), min(top + window, rows)), and the same for the columns.
