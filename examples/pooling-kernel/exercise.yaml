format: 1
title: "Puzzle: pooling"
harness:
  drivers: [launch.py, launch.cu]
  needs: [pool]
arguments:
  x:   {dtype: float32, shape: [n]}
  out: {dtype: float32, shape: [n], role: output}
correctness: {points: 70}
budgets:
  - counter: global_requests
    max: 2500
    points: 30
    advice: Read each element from global memory once, into shared memory.
speed:
  size: {virtual: {n: 32_768}}
hints:
  - A block needs its own 128 elements, and the two before them.
