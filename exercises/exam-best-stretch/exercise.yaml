format: 1
title: The best stretch
feedback: minimal
requires: [cuda-c++]
arguments:
  gains: {dtype: int32, shape: [n]}
  best:  {dtype: int32, shape: [1], role: output}
correctness: {points: 50}
budgets:
  - counter: touched_bytes
    max: 6_000_000
    points: 10
    advice: The gains are read more than once, or too much is stored between launches.
  - counter: active_lanes
    min: 12
    points: 10
    advice: Too much is left to single threads, while their warps wait.
speed:
  size: {cuda: {n: 33_554_432}, virtual: {n: 1_048_576}}
  tiers:
    - {within: 8.0, points: 15}
    - {within: 3.5, points: 30, needs_budgets: true}
hints:
  - Cut the example in two. Where can the best stretch lie, and what must each half tell you for you to find it?
  - Four numbers describe any piece, and those of two neighbours give those of both. The order of the two matters.
  - They are the total, the best stretch that starts at the piece's start, the best that ends at its end, and the best of all. Reduce them with a tree that joins only neighbours.
