format: 1
title: Route tokens to experts
parts:
  choose:
    title: The gates
    arguments:
      scores: {dtype: float32, shape: [tokens, experts]}
      picks:  &picks {dtype: int32, shape: [tokens, 2], role: output}
      gates:  {dtype: float32, shape: [tokens, 2], role: output}
    correctness: {points: 25, rtol: 2e-5}
    budgets:
      - counter: wasted_bytes
        max: 6_000_000
        points: 10
        advice: Let several lanes share a token, and read its scores side by side.
    speed:
      size: {cuda: {tokens: 524_288, experts: 64}, virtual: {tokens: 8192, experts: 64}}
      tiers: [{within: 2.5, points: 15, needs_budgets: true}]
  group:
    title: The lists
    arguments:
      picks:  {<<: *picks, role: input}
      starts: {dtype: int32, shape: [experts + 1], role: output}
      lists:  {dtype: int32, shape: [2 * tokens], role: output}
    correctness: {points: 25}
    budgets:
      - counter: global_atomics
        max: 70_000
        points: 10
        advice: Count a block's picks in shared memory, and reserve their places with one atomic for each expert.
    speed:
      size: {cuda: {tokens: 4_194_304, experts: 64}, virtual: {tokens: 65_536, experts: 64}}
      tiers: [{within: 2.5, points: 15, needs_budgets: true}]
hints:
  - choose is warp-reduce, with an index carried beside the value. group is one pass of radix-sort that need not be stable. What does that make simpler?
  - In choose, find the best, and then the best of the others. In group, one kernel counts, one small kernel scans the counts into starts, and one places. The last keeps a cursor for each expert, which begins at its start.
  - To place, add 1 to a shared count for your expert, and keep what the atomic returns as your rank. After a barrier, thread e adds count[e] to the global cursor of expert e, and stores what that returns as base[e]. After another, your place is base[expert] + rank.
