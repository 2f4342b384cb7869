format: 1
title: Multiply in registers
requires: [cuda-c++]
arguments:
  a:   {dtype: float32, shape: [m, k]}
  b:   {dtype: float32, shape: [k, n]}
  out: {dtype: float32, shape: [m, n], role: output}
correctness: {points: 50, rtol: 1e-6, atol: 5e-6, sum_length: k}
budgets:
  - counter: shared_requests
    max: 1_800_000
    points: 10
    advice: Give each thread a patch of 4 by 4 outputs or more, so that each value read from a tile serves several of them.
  - counter: global_load_requests
    max: 28_000
    points: 10
    advice: Let each block cover 64 by 64 outputs or more, and fill its tiles with float4 loads.
speed:
  size: {cuda: {m: 4096, k: 1024, n: 4096}, virtual: {m: 1024, k: 128, n: 512}}
  flops: 2 * m * k * n
  tiers:
    - {within: 4.5, points: 15}
    - {within: 2.6, points: 30, needs_budgets: true}
hints:
  - In the tiled matmul, how many multiply-adds does a value serve once a thread has read it from shared memory? How many would it with 16 outputs for each thread?
  - Keep the loop over tiles and its two barriers. With 16 by 16 threads, the tiles are 64 by 16 of a and 16 by 64 of b. Each thread loads one float4 of a and one of b, or zeros beyond the edge. Thread (x, y) owns rows 4y to 4y + 3 and columns 4x to 4x + 3 of the block's outputs.
  - For each i below DEPTH, and r and c below PATCH, sums[r][c] += a_tile[4 * y + r][i] * b_tile[i][4 * x + c]; the compiler loads each value once. At the end, store sums[r][c] at row top + 4 * y + r and column left + 4 * x + c, if that is inside out.
