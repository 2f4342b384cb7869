format: 1
title: Cooperative groups
requires: [cuda-c++]
arguments:
  x:      {dtype: float32, shape: [n]}
  energy: {dtype: float32, shape: [1], role: zeroed}
  out:    {dtype: float32, shape: [n], role: output}
correctness: {points: 45, rtol: 1e-4, atol: 1e-9}
budgets:
  - counter: launches
    max: 1
    points: 20
    advice: Put both phases in one kernel, with grid.sync() between them, and start it with cudaLaunchCooperativeKernel.
  - counter: global_atomics
    max: 2048
    points: 10
    advice: Add up within each tile first, and let only its first thread do the atomic.
speed:
  size: {cuda: {n: 16_777_216}, virtual: {n: 524_288}}
  tiers:
    - {within: 4.0, points: 10}
    - {within: 1.6, points: 25, needs_budgets: true}
hints:
  - No element of out can be written until every element of x has been read. Which threads must wait for which, and how many blocks can be waiting at once?
  - Launch only as many blocks as fit on the GPU, and use a grid-stride loop in each phase. Between the loops, reduce over a tile of 32, add to energy once for each tile, and wait for the grid.
  - Loop from grid.thread_rank() in steps of grid.size(), adding squares. Take cg::reduce(tile, sum, cg::plus<float>()), and atomicAdd it where tile.thread_rank() == 0. After grid.sync(), scale by rsqrtf(*energy). The grid is the blocks for each SM times the SMs, and the arguments are {&x, &energy, &out, &n}.
