format: 1
title: Beneath the fragments
requires: [cuda-c++, tensor-cores]
arguments:
  a:   {dtype: float16, shape: [m, k]}
  b:   {dtype: float16, shape: [n, k]}
  out: {dtype: float32, shape: [m, n], role: output}
# Tensor cores may truncate as they add, so this is a little looser than for float32 units.
correctness: {points: 45, rtol: 4e-6, atol: 1e-5, sum_length: k}
budgets:
  - counter: bank_conflicts
    max: 2000
    points: 15
    advice: Keep piece p of row r at place p ^ (r % 8), both when you fill a tile and when you read it.
  - counter: shared_unused_bytes
    max: 128
    points: 10
    advice: Swizzle the tiles' rows, and do not pad them.
  - counter: global_load_requests
    max: 20_000
    points: 10
    advice: Fill tiles of 64 by 64 or more in shared memory, 16 bytes at a time, and feed the tensor cores from those.
speed:
  size: {cuda: {m: 4096, k: 1024, n: 4096}, virtual: {m: 1024, k: 256, n: 512}}
  flops: 2 * m * k * n
  tiers:
    - {within: 1.7, points: 20, needs_budgets: true}
hints:
  - Get one warp's 16 by 8 right with an unswizzled tile first. Then write one function from (row, piece) to an address, and use it for every access.
  - Give each of four warps 32 by 32 outputs. For each 16 along k, it loads two 16 by 16 of a and two of b, and does eight products. One load of b holds the operands of two products.
  - For both tiles, let a lane point at row lane % 16 and piece 2 * step + lane / 16. The four registers then suit a as they are. Of b, registers 0 and 2 are the first eight columns of out, and 1 and 3 the next eight. Store sums 0 and 1 at row lane / 4 and column lane % 4 * 2, and sums 2 and 3 eight rows lower.
