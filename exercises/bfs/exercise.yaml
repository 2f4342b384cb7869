format: 1
title: Breadth-first search
arguments:
  starts:     {dtype: int32, shape: [n + 1]}
  neighbours: {dtype: int32, shape: [edges]}
  levels:     {dtype: int32, shape: [n], role: output}
correctness: {points: 50}
budgets:
  - counter: touched_bytes
    max: 4_500_000
    points: 20
    advice: Keep a list of the vertices that were just reached, and give threads only to those.
speed:
  size: {cuda: {n: 1_048_576}, virtual: {n: 32_768}}
  tiers:
    - {within: 4.0, points: 15}
    - {within: 2.0, points: 30, needs_budgets: true}
hints:
  - Two threads reach the same new vertex at once. How can exactly one of them learn that it was first, and where does it write the vertex down?
  - Keep two lists of n places, and a count. Each launch has a thread for each vertex of one list, and fills the other. The host reads the count, which sizes the next launch, and swaps the lists.
  - First set every level to -1, except that of vertex 0, which is 0 and starts the list. For each neighbour, compare-and-swap its level from -1 to the new level. If -1 comes back, add 1 to the count atomically, and store the neighbour at the place that this returns.
