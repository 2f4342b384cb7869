format: 1
title: Sum a vector
arguments:
  x:   {dtype: float32, shape: [n]}
  out: {dtype: float32, shape: [1], role: zeroed}
correctness: {points: 50, rtol: 2e-7, atol: 0, sum_length: n}
budgets:
  - counter: global_atomics
    max: 16_384
    points: 5
    advice: Add up within each block first, so that only one of its threads touches out.
  # A small grid has few atomics even with no tree, but then a warp's lanes queue at one address.
  - counter: atomic_conflicts
    max: 0
    points: 5
    advice: Let the threads add up their totals as a tree, and not by an atomic each.
  # One thread may add up the totals of 32 warps.
  - counter: serial_flops
    max: 40
    points: 5
    advice: Let the threads add up their totals as a tree, and not leave them all to one.
speed:
  size: {cuda: {n: 33_554_432}, virtual: {n: 1_048_576}}
  tiers:
    - {within: 6.0, points: 15}
    # A tree with one element for each thread must earn full marks too, unless it diverges.
    - {within: 4.0, points: 35, needs_budgets: true}
hints:
  - Threads can only work together within a block. What could each block do before anything is added to out?
  - Let each thread add up many elements in a local variable, a whole grid apart. Put those sums in shared memory, and halve their number until one is left.
  - Start with half = THREADS // 2. While half > 0, threads with t < half do sums[t] += sums[t + half], then all call cuda.syncthreads() and halve it. Thread 0 ends with cuda.atomic.add(out, 0, sums[0]).
