format: 1
title: Attention over a paged cache
arguments:
  q:       &heads {dtype: float32, shape: [sequences, groups, 4, 64]}
  keys:    &cache {dtype: float32, shape: [pages, groups, 16, 64]}
  values:  *cache
  table:   {dtype: int32, shape: [sequences, most]}
  lengths: {dtype: int32, shape: [sequences]}
  out:     {<<: *heads, role: output}
correctness: {points: 50, rtol: 2e-5, atol: 5e-5}
budgets:
  - counter: touched_bytes
    max: 7_000_000
    points: 10
    advice: Look each page up in the table as you read it. Do not gather the pages into a copy.
  - counter: global_load_sectors
    max: 250_000
    points: 15
    advice: Load each key and value once, with the lanes along it, and use it for all four heads of its group.
speed:
  size:
    cuda: {sequences: 256, groups: 4, most: 16}
    virtual: {sequences: 64, groups: 2, most: 6}
  tiers:
    - {within: 4.5, points: 10}
    - {within: 2.2, points: 25, needs_budgets: true}
hints:
  - Start from decode-step. Which index does the table change, and which variables are now needed four times?
  - Give each sequence and group a block. Its warps share out the tokens. Token t is in slot t % 16 of page table[sequence, t // 16]. A warp loads that key and value once, and updates the online softmax of each of the four heads.
  - Keep each head's query, peak, total and mixed values in local arrays of four, indexed only by a loop of fixed length. Merge the warps' results through shared memory, each shrunk by exp(its peak - the largest). A warp with no token has a peak of minus infinity, and so counts for nothing.
