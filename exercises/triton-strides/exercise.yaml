format: 1
title: Blocks over a strided view
requires: [triton]
harness:
  drivers: [driver.py]
  needs: [square]
arguments:
  storage:    {dtype: float32, shape: [size]}
  row_stride: {dtype: int32}
  col_stride: {dtype: int32}
  out:        {dtype: float32, shape: [rows, cols], role: output}
correctness: {points: 55, rtol: 1e-6, atol: 0}
budgets:
  - counter: wasted_bytes
    max: 1_400_000
    points: 20
    advice: Use a block that is at least 8 elements long on both axes, so that it holds whole sectors of the view and of out.
speed:
  size: {cuda: {rows: 4096, cols: 4096}, virtual: {rows: 512, cols: 1024}}
  bytes: 8 * rows * cols
  tiers:
    - {within: 4.0, points: 10}
    - {within: 1.6, points: 25, needs_budgets: true}
hints:
  - The kernel gets only a pointer to the view's first element. What else must it be told, to find the element at a row and a column?
  - Pass both of view.stride(), and launch a two-dimensional grid. Make a column of row numbers and a row of column numbers, and let broadcasting turn them into a square of pointers and a square mask.
  - Take row = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None], and col likewise with [None, :]. Load from view + row * row_stride + col * col_stride and store to out + row * cols + col, both with mask=(row < rows) & (col < cols).
