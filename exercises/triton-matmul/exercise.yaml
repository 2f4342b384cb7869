format: 1
title: Multiply matrices in Triton
requires: [triton, tensor-cores]
arguments:
  a:   {dtype: float16, shape: [m, k]}
  b:   {dtype: float16, shape: [k, n]}
  out: {dtype: float32, shape: [m, n], role: output}
# Tensor cores may truncate as they add, so this is a little looser than for float32 units.
correctness: {points: 50, rtol: 4e-6, atol: 1e-5, sum_length: k}
budgets:
  - counter: dram_bytes
    max: 20_000_000
    points: 20
    advice: Order the programs so that neighbours share a tile of b, and go down a group of rows before moving right.
speed:
  size: {cuda: {m: 4096, k: 1024, n: 4096}, virtual: {m: 256, k: 64, n: 16_384}}
  flops: 2 * m * k * n
  tiers:
    - {within: 3.0, points: 10}
    - {within: 1.5, points: 30, needs_budgets: true}
hints:
  - Take it in three steps, and grade after each. First one tile of out for each program, then the autotuner, and then the order. For the order, number the tiles of a small grid on paper.
  - Loop along k, loading a tile of a and one of b with other=0.0, and add tl.dot of them to a float32 block. With groups of GROUP rows of tiles, a group holds GROUP * across programs, and the last group may have fewer rows.
  - With down and across as the numbers of tiles, first = pid // (GROUP * across) * GROUP and height = min(GROUP, down - first). For place = pid % (GROUP * across), the tile is at row first + place % height and column place // height. Tune with key=["m", "k", "n"], and compute the grid from meta.
