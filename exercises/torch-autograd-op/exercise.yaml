format: 1
title: An operation for autograd
requires: [triton]
harness:
  drivers: [driver.py]
  needs: [Snake]
parts:
  forward:
    title: Forward
    arguments:
      x:     &matrix {dtype: float32, shape: [channels, length]}
      alpha: &vector {dtype: float32, shape: [channels]}
      y:     {<<: *matrix, role: output}
    correctness: {points: 25, rtol: 1e-5, atol: 1e-5}
  backward:
    title: Backward
    arguments:
      x:      *matrix
      alpha:  *vector
      dy:     *matrix
      case:   {dtype: int32}
      dx:     {<<: *matrix, role: output}
      dalpha: {<<: *vector, role: output, sum_length: length}
    correctness: {points: 40, rtol: 1e-5, atol: 2e-5}
    budgets:
      - counter: peak_device_bytes
        max: 2_750_000
        points: 20
        advice: Save only x and alpha, and work the sines out again in the backward kernel. Add up dalpha there too, with no matrix in between.
    speed:
      size: {cuda: {channels: 4096, length: 4096}, virtual: {channels: 128, length: 1024}}
      tiers:
        - {within: 1.6, points: 15}
hints:
  - Get the forward part's points first. Then list what the two gradients need, and ask which of those things exist already.
  - Save x and alpha on ctx. In backward, make dy contiguous or pass its strides. Give each channel a program, which loops along the row, writes dx, and keeps running sums for dalpha.
  - Call ctx.save_for_backward(x, alpha), and read x, alpha = ctx.saved_tensors. In the kernel, take sine = tl.sin(a * x) and slope = tl.sin(2 * a * x), store dy * (1 + slope), and add up dy * (x * slope - sine * sine / a) / a. Return dx, dalpha.
