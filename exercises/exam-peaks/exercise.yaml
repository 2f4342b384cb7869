format: 1
title: Count a signal's peaks by height
feedback: minimal
arguments:
  signal: {dtype: int32, shape: [n]}
  counts: {dtype: int32, shape: [64], role: zeroed}
correctness: {points: 50}
budgets:
  # A window in registers, for four samples at a time, loads each sample three times.
  - counter: global_load_sectors
    max: 500_000
    points: 10
    advice: Samples are fetched from global memory too many times over.
  - counter: global_atomics
    max: 70_000
    points: 10
    advice: Too many updates go to the counts in global memory.
speed:
  size: {cuda: {n: 33_554_432}, virtual: {n: 1_048_576}}
  tiers:
    - {within: 9.0, points: 15}
    - {within: 4.5, points: 30, needs_budgets: true}
hints:
  - Work the example in README.md by hand, then a signal of one sample, and one of all zeros.
  - Get the counts right in the plainest way first. Then take the two limits one at a time.
  - Each limit is the subject of one lesson, the first in Memory and the second in Cooperation.
