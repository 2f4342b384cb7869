format: 1
title: Reduce within a warp
arguments:
  x:         {dtype: float32, shape: [n]}
  sums:      {dtype: float32, shape: ["(n + 31) // 32"], role: output}
  positives: {dtype: int32, shape: ["(n + 31) // 32"], role: output}
correctness: {points: 50, rtol: 1e-6, atol: 2e-6, sum_length: 32}
budgets:
  # The two stores of each group leave 917,504 bytes unused.
  - counter: wasted_bytes
    max: 1_500_000
    points: 10
    advice: Give each group to a warp, so that neighbouring lanes read neighbouring values.
  - counter: warp_instructions
    max: 131_072
    points: 4
    advice: Five shuffles of a float32 make its sum, and one ballot its count.
  - counter: shared_requests
    max: 0
    points: 3
    advice: Lanes of one warp need no shared memory. Pass the values with cuda.shfl_down_sync.
  - counter: global_atomics
    max: 0
    points: 3
    advice: Lanes of one warp need no atomic. Add up with shuffles, and let one lane store.
speed:
  size: {cuda: {n: 33_554_432}, virtual: {n: 524_288}}
  tiers:
    - {within: 5.0, points: 15}
    - {within: 2.0, points: 30, needs_budgets: true}
hints:
  - With a thread for each element, each group is exactly one warp. What should a lane beyond the end of x bring along?
  - Load the value, or float32(0) beyond the end. Take the ballot before the shuffles change the value. Then halve the offset from 16 down to 1, adding each time.
  - count = cuda.popc(cuda.ballot_sync(ALL_LANES, value > 0)). For offset in (16, 8, 4, 2, 1), value += cuda.shfl_down_sync(ALL_LANES, value, offset). If i % 32 == 0 and i < x.size, write both at index i // 32.
