format: 1
title: Many scans in one
arguments:
  x:     {dtype: int32, shape: [n]}
  heads: {dtype: uint8, shape: [n]}
  out:   {dtype: int32, shape: [n], role: output}
correctness: {points: 50}
budgets:
  - counter: touched_bytes
    max: 12_000_000
    points: 10
    advice: Scan the pairs within each block, so that only two launches go over the whole array.
  - counter: active_lanes
    min: 12
    points: 10
    advice: Give the threads equal shares of the elements, not a segment each.
speed:
  size: {cuda: {n: 33_554_432}, virtual: {n: 524_288}}
  tiers:
    - {within: 5.0, points: 15}
    - {within: 2.5, points: 30, needs_budgets: true}
hints:
  - Take your prefix-sum, and find each place where it adds an earlier value to a later one. What must the later one know, to refuse?
  - Shuffle the flag beside the value, and keep both for each warp and for each block. The blocks' pairs are a smaller problem of the same kind. A second kernel adds the carry to those elements that have no head at or before them in their block.
  - In a round, add the value from below only if your own flag is still clear, and only then take over its flag. Have the first kernel note where each block's first head is, or the block's size if it has none. The second adds scanned[block - 1] to the places before that.
