format: 1
title: The pull of many bodies
arguments:
  points: {dtype: float32, shape: [m, 3]}
  bodies: {dtype: float32, shape: [n, 4]}
  out:    {dtype: float32, shape: [m, 3], role: output}
correctness: {points: 50, rtol: 1e-5, atol: 1e-5, sum_length: n}
budgets:
  - counter: special_instructions
    max: 330_000
    points: 10
    advice: Take one reciprocal square root for each pair, and cube it. Do not divide.
  - counter: global_load_requests
    max: 80_000
    points: 5
    advice: Let a block load a tile of bodies into shared memory once, for all its threads.
  - counter: shared_load_bytes
    max: 80_000_000
    points: 5
    advice: Let each thread take several points, so that a body, once read, serves them all.
speed:
  size: {cuda: {m: 262_144, n: 4096}, virtual: {m: 65_536, n: 128}}
  flops: 19 * m * n
  tiers:
    - {within: 4.0, points: 15}
    - {within: 1.6, points: 30, needs_budgets: true}
hints:
  - Count what one pair costs in loads, in roots and divisions, and in multiply-adds. Which of the three does the formula really need?
  - Walk through the bodies a tile at a time, as in matmul, with a mass of zero beyond the end. Keep two points and their sums in each thread's variables.
  - For each body of the tile, read its four numbers once. Then, for each of your points, take inverse as the reciprocal root of dx * dx + dy * dy + dz * dz + 0.25, and add dx, dy and dz, each times mass * inverse * inverse * inverse.
