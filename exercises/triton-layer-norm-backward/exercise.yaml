format: 1
title: Layer norm, backward
requires: [triton]
arguments:
  x:       &matrix {dtype: float32, shape: [rows, cols]}
  weight:  &for_each_column {dtype: float32, shape: [cols]}
  mean:    &for_each_row {dtype: float32, shape: [rows]}
  scale:   *for_each_row
  dy:      *matrix
  dx:      {<<: *matrix, role: output}
  dweight: {<<: *for_each_column, role: output, sum_length: rows}
  dbias:   {<<: *for_each_column, role: output, sum_length: rows}
correctness: {points: 45, rtol: 1e-5, atol: 1e-5}
budgets:
  - counter: global_atomics
    max: 80_000
    points: 15
    advice: Let each program add up eight or more rows by itself, and hand in only that partial sum.
  - counter: global_bytes
    max: 4_000_000
    points: 15
    advice: Read x and dy once, for all three gradients, and write one partial sum for many rows.
speed:
  size: {cuda: {rows: 32_768, cols: 1024}, virtual: {rows: 1024, cols: 256}}
  tiers:
    - {within: 3.0, points: 10}
    - {within: 1.7, points: 25, needs_budgets: true}
hints:
  - Get dx right first, with a program for each row. Then ask what a program could do before it has to share anything, if it had 16 rows.
  - Loop over a program's rows, and keep two blocks of running sums, one place for each column. After the loop, write them to the program's own row of a scratch tensor, and let a second kernel add those up. Or zero the outputs and use tl.atomic_add once.
  - Load weight before the loop. For each row, load x and dy with other=0.0, form normal and g, store dx, and add dy * normal and dy to the running sums. Since dy is 0 past the row's end, so is everything that is summed.
