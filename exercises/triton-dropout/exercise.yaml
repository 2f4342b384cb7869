format: 1
title: Dropout from a seed
requires: [triton]
arguments:
  x:    {dtype: float32, shape: [n]}
  p:    {dtype: float32}
  seed: {dtype: int32}
  out:  {dtype: float32, shape: [n], role: output}
correctness: {points: 55}
budgets:
  - counter: peak_device_bytes
    max: 1_056_768
    points: 25
    advice: Store no mask and no random numbers. Draw each one in the kernel that uses it.
speed:
  size: {cuda: {n: 33_554_432}, virtual: {n: 131_072}}
  tiers:
    - {within: 1.6, points: 20, needs_budgets: true}
hints:
  - Two calls must drop the same elements, and two elements must not share a decision. What should a random number depend on, and what not?
  - Give tl.rand the seed and each element's index in the whole tensor, not its place in the block. Keep an element if its number is at least p, and scale up those that you keep.
  - With i as in triton-add, take keep = tl.rand(seed, i) >= p, and store tl.where(keep, values / (1 - p), 0.0).
