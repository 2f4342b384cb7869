format: 1
title: Merge two sorted lists
arguments:
  a:   {dtype: int32, shape: [m]}
  b:   {dtype: int32, shape: [n]}
  out: {dtype: int32, shape: [m + n], role: output}
correctness: {points: 50}
budgets:
  - counter: global_load_sectors
    max: 350_000
    points: 15
    advice: Search global memory only for the two ends of a block's tile. Load what lies between them into shared memory, and search and merge there.
  - counter: global_store_sectors
    max: 100_000
    points: 5
    advice: Merge into shared memory, and let neighbouring threads store neighbouring outputs.
speed:
  size: {cuda: {m: 16_777_216, n: 16_777_216}, virtual: {m: 262_144, n: 262_144}}
  tiers:
    - {within: 4.5, points: 15}
    - {within: 2.2, points: 30, needs_budgets: true}
hints:
  - Write the co-rank first, as a function of two lists and k, and try it on the picture. What are the least and the most that i can be?
  - Two threads of a block find the co-ranks of its tile's ends. All then copy the two stretches into shared memory. Each thread finds the co-rank of its own few outputs in those stretches, and merges them into a second shared array, which the block stores.
  - Search from low = max(0, k - n) to high = min(k, m). While low < high, take the middle as i. If a[i] <= b[k - i - 1], set low = i + 1, and otherwise high = i. When merging, take from a if b is used up, or if a is not and a[i] <= b[j]. Seven outputs for each thread avoid bank conflicts.
