format: 1
title: A step of Adam
arguments:
  grad:    {dtype: bfloat16, shape: [n]}
  rate:    {dtype: float32}
  step:    {dtype: int32}
  master:  &state {dtype: float32, shape: [n], role: in-out, rtol: 1e-5, atol: 2e-6}
  mean:    *state
  square:  *state
  weights: {dtype: bfloat16, shape: [n], role: output}
correctness: {points: 50}
budgets:
  - counter: touched_bytes
    max: 4_600_000
    points: 15
    advice: Update all four arrays in one kernel, and keep what lies between in variables.
  - counter: float64_instructions
    max: 0
    points: 5
    advice: Work out the two corrections once, on the host, and keep every constant a float32.
speed:
  size: {cuda: {n: 67_108_864}, virtual: {n: 262_144}}
  tiers:
    - {within: 4.0, points: 15}
    - {within: 1.5, points: 30, needs_budgets: true}
hints:
  - Which of the numbers in the update are the same for every weight? Which arrays must be read, and which written?
  - Give each weight a thread. It loads four values, works in float32 variables and stores four. Pass it the two corrections as float32 arguments.
  - Turn grad[i] into a float32 first. Store the new mean and square without their corrections, which go only into the change. Store the new master in weights too, which rounds it.
