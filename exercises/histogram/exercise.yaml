format: 1
title: Count values into a histogram
arguments:
  values: {dtype: int32, shape: [n]}
  counts: {dtype: int32, shape: [256], role: zeroed}
correctness: {points: 50}
budgets:
  - counter: global_atomics
    max: 1_200_000
    points: 10
    advice: Count in shared memory, and give each block many more values than there are bins.
speed:
  size: {cuda: {n: 33_554_432}, virtual: {n: 4_194_304}}
  tiers:
    - {within: 8.0, points: 20}
    - {within: 4.0, points: 40, needs_budgets: true}
hints:
  - Many threads want the same counter at the same moment. What keeps their updates apart, and could fewer of them share each counter?
  - Give each block 256 bins of its own in shared memory. Zero them, count into them, and add them to counts, with a barrier between the stages.
  - With 256 threads, thread t does bins[t] = 0; cuda.syncthreads(); cuda.atomic.add(bins, values[i], 1) for each of its values, a whole grid apart; cuda.syncthreads(); cuda.atomic.add(counts, t, bins[t]).
