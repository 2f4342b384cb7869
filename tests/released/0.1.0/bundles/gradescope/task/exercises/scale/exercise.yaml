format: 1
title: Scale a vector
arguments:
  factor: {dtype: float32}
  x:      {dtype: float32, shape: [n], role: input, memory: device}
  out:    {dtype: float32, shape: [n], role: output, rtol: 1e-2}
correctness: {points: 60, atol: 1e-3}
card: a100
time_limit: 30
budgets:
  - {counter: sectors_per_request, max: 4.5, points: 10, advice: Read neighbouring elements.}
  - {counter: launches, min: 1, max: 1, points: 5}
speed:
  size: {virtual: {n: 131_072}, cuda: {n: 32_000_000}}
  bytes: 8 * n
  flops: n
  cpu_gain: true
  tiers:
    - {within: 3, points: 10}
    - {within: {measured: 2.5, modelled: 2}, points: 25, needs_budgets: true}
hints:
  - Give every element a thread of its own.
  - The last block may have spare threads.
  - Guard the store.
