format: 1
title: Two products and a gate
arguments:
  x:      {dtype: float32, shape: [m, k]}
  w_gate: {dtype: float32, shape: [k, n]}
  w_up:   {dtype: float32, shape: [k, n]}
  out:    {dtype: float32, shape: [m, n], role: output}
correctness: {points: 50, rtol: 4e-6, atol: 4e-6, sum_length: k}
budgets:
  - counter: touched_bytes
    max: 1_000_000
    points: 15
    advice: Keep both sums in one thread, and store only the gated value.
  - counter: global_load_sectors
    max: 230_000
    points: 10
    advice: Use tiles in shared memory, and let each tile of x serve both products.
speed:
  size: {cuda: {m: 4096, k: 512, n: 4096}, virtual: {m: 512, k: 64, n: 256}}
  flops: 4 * m * k * n
  tiers:
    - {within: 4.0, points: 10}
    - {within: 2.0, points: 25, needs_budgets: true}
hints:
  - Write out the two sums that out[row, col] needs. Which values are in both?
  - Start from your tiled matmul. Add a third tile and a second sum, keep the two barriers, and put the gate after the loop.
  - For each i of a tile, read x_tile[y, i] once, and add it times gate_tile[i, x] to one sum and times up_tile[i, x] to the other. Store gate / (1 + exp(-gate)) * up, with a float32 1. Load zeros beyond the edges.
