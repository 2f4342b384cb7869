format: 1
title: Mend the barriers
arguments:
  x:   {dtype: int32, shape: [rows, cols]}
  out: {dtype: int32, shape: [rows, cols], role: output}
correctness: {points: 60}
budgets:
  - counter: wasted_bytes
    max: 350_000
    points: 10
    advice: Keep a block for each row and a thread for each element, and let them work together in shared memory.
  - counter: global_load_requests
    max: 8192
    points: 10
    advice: Read each element of x once, and pass the totals between threads in shared memory.
speed:
  size: {cuda: {rows: 131_072, cols: 256}, virtual: {rows: 512, cols: 256}}
  tiers:
    - {within: 2.0, points: 20, needs_budgets: true}
hints:
  - For each read of totals, which thread wrote that element, and which barrier lies in between? Does every thread reach that barrier?
  - The first round reads what other threads have only just loaded. And threads with t < step skip one of the loop's two barriers.
  - Add a barrier before the loop. In the loop, take earlier = totals[t - step] if t >= step else int32(0), then a barrier, then totals[t] += earlier, then a barrier, with none of them under an if.
