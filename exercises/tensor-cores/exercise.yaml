format: 1
title: Multiply on tensor cores
requires: [cuda-c++, tensor-cores]
arguments:
  a:   {dtype: float16, shape: [m, k]}
  b:   {dtype: float16, shape: [k, n]}
  out: {dtype: float32, shape: [m, n], role: output}
# Tensor cores may truncate as they add, so this is a little looser than for float32 units.
correctness: {points: 50, rtol: 4e-6, atol: 1e-5, sum_length: k}
budgets:
  - counter: float32_instructions
    max: 200_000
    points: 20
    advice: Let mma_sync do all the multiplying and adding, into one accumulator fragment for each tile.
speed:
  size: {cuda: {m: 4096, k: 1024, n: 4096}, virtual: {m: 1024, k: 128, n: 512}}
  flops: 2 * m * k * n
  tiers:
    - {within: 8.0, points: 15}
    - {within: 3.0, points: 30}
hints:
  - Think in warps. Which 16 by 16 tile of out is this warp's, and which tiles of a and b does it need?
  - With the starter's launch, the warp's tile begins at row blockIdx.y * 16 and column (blockIdx.x * WARPS + threadIdx.y) * 16. Return if that column is n or more. Zero the accumulator, walk along k in steps of 16, and store once.
  - For each start, load_matrix_sync(a_part, a + top * k + start, k) and load_matrix_sync(b_part, b + start * n + left, n), then mma_sync(sums, a_part, b_part, sums). End with store_matrix_sync(out + top * n + left, sums, n, mem_row_major).
