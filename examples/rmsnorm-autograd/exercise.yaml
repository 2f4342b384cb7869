format: 1
title: RMSNorm, forward and backward
requires: [triton]
harness:
  drivers: [adapters.py]
  needs: [RMSNorm]
parts:
  forward:
    title: Forward
    arguments:
      x:      &matrix {dtype: float32, shape: [rows, cols]}
      weight: &vector {dtype: float32, shape: [cols]}
      y:      {<<: *matrix, role: output}
    correctness: {points: 30, rtol: 1e-4, atol: 1e-5}
    speed: &speed
      size: {virtual: {rows: 512, cols: 512}, cuda: {rows: 16_384, cols: 2048}}
      tiers: [{within: 1.5, points: 15}]
  backward:
    title: Backward
    arguments:
      x:       *matrix
      weight:  *vector
      dy:      *matrix
      dx:      {<<: *matrix, role: output}
      dweight: {<<: *vector, role: output, sum_length: rows}
    correctness: {points: 40, rtol: 1e-4, atol: 1e-5}
    speed: *speed
hints:
  - Give each row a program, and save each row's scale for the backward pass.
