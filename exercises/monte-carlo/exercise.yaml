format: 1
title: Throw darts
arguments:
  radii: {dtype: float32, shape: [n]}
  darts: {dtype: int32}
  seed:  {dtype: int64}
  hits:  {dtype: int32, shape: [n], role: output}
correctness: {points: 60}
budgets:
  - counter: bytes_to_device
    max: 524_288
    points: 10
    advice: Copy in one generator state for each thread, and draw the random numbers in the kernel.
speed:
  size: {cuda: {n: 131_072, darts: 512}, virtual: {n: 8192, darts: 256}}
  tiers:
    - {within: 8.0, points: 15}
    - {within: 2.5, points: 30}
hints:
  - Give each radius a thread. What does that thread need of its own, so that its darts are not its neighbour's?
  - In solve, make radii.size states from the seed and pass them to the kernel. Thread i draws only from state i, twice for each dart.
  - states = create_xoroshiro128p_states(radii.size, seed=seed). In the kernel, after the guard, loop darts times; draw x and then y with xoroshiro128p_uniform_float32(states, i), count the hits in a local variable, and store it in hits[i].
