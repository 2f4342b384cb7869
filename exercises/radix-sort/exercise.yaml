format: 1
title: Sort by digits
arguments:
  keys:  {dtype: int32, shape: [n]}
  order: {dtype: int32, shape: [n], role: output}
correctness: {points: 50}
budgets:
  # Four passes that keep each key's rank in global memory take about 115 bytes for each key.
  - counter: touched_bytes
    max: 8_500_000
    points: 20
    advice: Sort by four bits or more in each pass, and scan a count for each block and digit, not a flag for each key.
speed:
  size: {cuda: {n: 16_777_216}, virtual: {n: 65_536}}
  tiers:
    - {within: 6.0, points: 15}
    - {within: 2.8, points: 30, needs_budgets: true}
hints:
  - A key's new place is a sum of three counts, and the lesson names them. Which need other blocks, and so a launch of their own?
  - A pass is three kernels. The first fills counts[digit, block]. The second turns each digit's row into the sums before each place, and notes the row's total. The third moves each key and its index. Swap the source and the target between passes.
  - To rank within a block, count the lower lanes that have the same digit, by matching. Let the first lane of each match store its size in a zeroed shared table[warp, digit]. After a barrier, add the entries of the earlier warps. Give threads past the end a digit of their own, so that they can join the match.
