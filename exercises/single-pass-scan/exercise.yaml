format: 1
title: A scan in one pass
arguments:
  x:   {dtype: int32, shape: [n]}
  out: {dtype: int32, shape: [n], role: output}
correctness: {points: 40}
budgets:
  - counter: dram_bytes
    max: 20_000_000
    points: 15
    advice: Keep each tile in its block until the total before it is known, and write it once.
  - counter: touched_bytes
    max: 20_000_000
    points: 15
    advice: Read x in one launch only, even if a second would find it in the cache.
speed:
  # Larger than L2, so that a second pass goes to DRAM even within one launch.
  size: {cuda: {n: 33_554_432}, virtual: {n: 2_000_000}}
  tiers:
    - {within: 4.0, points: 10}
    - {within: 2.0, points: 30, needs_budgets: true}
hints:
  - Begin with a chain, in which each block waits for the total up to the block before it. Which blocks are sure to be running when it waits? Then let it look further back.
  - Keep a zeroed counter for tickets, a zeroed status for each tile, and two arrays for the two kinds of total. One thread takes the ticket, and one does all the publishing and looking back. It hands each result to the block through shared memory and a barrier.
  - Store your own total, fence, and exchange your status for 1. Then go back from the tile before yours. Read its status atomically until it is not 0, and fence. For 1, add its own total and go on; for 2, add its running total and stop. Store your running total, fence, and exchange your status for 2.
