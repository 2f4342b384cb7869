format: 1
title: Split the sum
arguments:
  a:   {dtype: float32, shape: [m, k]}
  b:   {dtype: float32, shape: [k, n]}
  out: {dtype: float32, shape: [m, n], role: zeroed}
correctness: {points: 45, rtol: 1e-6, atol: 1e-5, sum_length: k}
budgets:
  - counter: global_load_sectors
    max: 420_000
    points: 10
    advice: Keep the tiles in shared memory, as in matmul.
  - counter: touched_bytes
    max: 7_000_000
    points: 5
    advice: Split only as far as fills the GPU, so that there are few partial results to store.
  - counter: global_atomics
    max: 300_000
    points: 5
    advice: Let each block add up many tiles in registers, and add to out once.
speed:
  size: {cuda: {m: 32, k: 524_288, n: 32}, virtual: {m: 32, k: 16_384, n: 32}}
  flops: 2 * m * k * n
  tiers:
    - {within: 4.0, points: 15}
    - {within: 2.0, points: 35, needs_budgets: true}
hints:
  - How many blocks does the starter launch at the speed size, and how many could the GPU hold? Which loop is left to share out?
  - Give the grid a third axis, for the slices. A block goes over only its own share of the tiles along k, and adds its sum to out atomically.
  - Aim at some 8 blocks for each SM. Divide that by the tiles of out, and take at least 1 and at most the number of tiles along k. Block z can start at tile z, and step by the number of slices.
