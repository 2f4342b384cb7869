format: 1
title: Iterate until it settles
arguments:
  heat: {dtype: float32, shape: [rows, cols]}
  leak: {dtype: float32}
  out:  {dtype: float32, shape: [rows, cols], role: zeroed}
correctness: {points: 50, rtol: 0, atol: 2e-3}
budgets:
  - counter: bytes_to_host
    max: 64
    points: 20
    advice: Let the device decide whether anything still changes, and ask it only every few sweeps.
speed:
  size: {cuda: {rows: 2048, cols: 2048}, virtual: {rows: 128, cols: 256}}
  tiers:
    - {within: 2.8, points: 15}
    - {within: 1.7, points: 30, needs_budgets: true}
hints:
  - What is the least that the host must know to decide whether to go on? And what does one sweep too many cost, beside one question?
  - Keep two grids, which take turns as input and output. Every so many sweeps, clear a flag on the device, let one sweep raise it wherever a value moves by more than the limit, and copy back the flag.
  - In each round, launch 8 sweeps, from out to a second grid and back, so that the newest values end in out. In the last, a thread with abs(new - old) > 1e-4 raises the flag by an atomic maximum. Stop once it stays 0.
