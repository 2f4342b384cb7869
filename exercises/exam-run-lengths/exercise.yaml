format: 1
title: Run-length encoding
feedback: minimal
requires: [cuda-c++]
arguments:
  x:       {dtype: int32, shape: [n]}
  values:  {dtype: int32, shape: [n], role: zeroed}
  lengths: {dtype: int32, shape: [n], role: zeroed}
  count:   {dtype: int32, shape: [1], role: output}
correctness: {points: 50}
budgets:
  - counter: touched_bytes
    max: 20_000_000
    points: 10
    advice: Too many launches go over a whole array.
  - counter: active_lanes
    min: 12
    points: 10
    advice: Too much is left to single threads, while their warps wait.
speed:
  size: {cuda: {n: 33_554_432}, virtual: {n: 524_288}}
  tiers:
    - {within: 8.0, points: 15}
    - {within: 3.5, points: 30, needs_budgets: true}
hints:
  - Work the example by hand. How can an element tell, from its neighbour alone, that a run begins there?
  - A run's place in the output is a count of what comes before it, as in compact.
  - Write down where each run begins. A length is then the distance to the next beginning, or to the end.
