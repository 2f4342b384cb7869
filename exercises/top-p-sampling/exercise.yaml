format: 1
title: Draw the next token
arguments:
  chances: {dtype: float32, shape: [rows, vocab]}
  top_p:   {dtype: float32, shape: [rows]}
  draws:   {dtype: float32, shape: [rows]}
  tokens:  {dtype: int32, shape: [rows], role: output}
correctness: {points: 50}
budgets:
  - counter: touched_bytes
    max: 400_000
    points: 15
    advice: Sort, scan and draw in one kernel, with the row in shared memory throughout.
  - counter: active_lanes
    min: 20
    points: 5
    advice: Let the whole block make the running totals and search them, and not one thread.
speed:
  size: {cuda: {rows: 8192, vocab: 1024}, virtual: {rows: 128, vocab: 512}}
  tiers:
    - {within: 4.5, points: 15}
    - {within: 2.2, points: 30, needs_budgets: true}
hints:
  - You have written the sort and the scan. What must travel with each chance through the sort, and what happens there when two are equal?
  - Give each row a block, with a thread for each place, padded with chances of zero to a power of two. Sort the pairs with the bitonic network, scan the chances by doubling, and then let every thread test its own running total.
  - A pair comes first if its chance is larger, or equal with a lower token. The number of running totals below top_p is the place of the last token kept, and its total is the mass. The number that are at most draw * mass is the place of the answer.
