format: 1
title: Smooth a signal
arguments:
  x:   {dtype: float32, shape: [n]}
  out: {dtype: float32, shape: [n], role: output}
correctness: {points: 50, rtol: 1e-5, atol: 1e-6}
budgets:
  # A window in registers, for four outputs at a time, loads each element five times.
  - counter: global_load_sectors
    max: 450_000
    points: 20
    advice: Load the block's elements and their halo once, into shared memory, and read every window from there.
speed:
  size: {cuda: {n: 33_554_432}, virtual: {n: 524_288}}
  tiers:
    - {within: 6.0, points: 15}
    # On a card, L1 lets a kernel with no tile keep up.
    - {within: 2.6, points: 30, needs_budgets: true}
hints:
  - Which elements of x does a whole block need? It is a few more than it has threads.
  - Fill a shared tile of THREADS + 2 * RADIUS elements, with zeros where the signal has ended. After a barrier, each thread adds up 17 neighbouring places of the tile.
  - For j in range(t, WIDTH, THREADS), let i = first - RADIUS + j and store tile[j] = x[i] if 0 <= i < x.size else 0. Call cuda.syncthreads(). Then, if first + t < x.size, add up tile[t + k] for k in range(17).
