format: 1
title: Any length with a capped grid
arguments:
  scale:      {dtype: float32}
  x:          {dtype: float32, shape: [n]}
  y:          {dtype: float32, shape: [n]}
  max_blocks: {}
  out:        {dtype: float32, shape: [n], role: output}
correctness: {points: 50, rtol: 1e-6, atol: 0}
budgets:
  - counter: wasted_bytes
    max: 4_000_000
    points: 15
    advice: Step a whole grid at a time, so that neighbouring threads take neighbouring elements.
speed:
  size:
    cuda: {n: 33_554_432, max_blocks: 4096}
    virtual: {n: 1_048_576, max_blocks: 256}
  tiers:
    - {within: 4.0, points: 15}
    - {within: 1.7, points: 35, needs_budgets: true}
hints:
  - When there are more elements than threads, which element should a thread take after its first?
  - cuda.gridsize(1) is the number of threads in the grid. If all threads jump ahead by that much, no element is missed and none is taken twice.
  - Loop with "for i in range(cuda.grid(1), out.size, cuda.gridsize(1))", and launch min((out.size + THREADS - 1) // THREADS, max_blocks) blocks.
