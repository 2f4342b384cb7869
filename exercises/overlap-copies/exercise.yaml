format: 1
title: Overlap copies with work
arguments:
  x:   {dtype: float32, shape: [n], memory: host}
  out: {dtype: float32, shape: [n], memory: host, role: output}
correctness: {points: 50}
budgets:
  - counter: pageable_bytes
    max: 0
    points: 15
    advice: Make all the copies inside `with cuda.pinned(x, out):`, and give `copy_to_host` a slice of `out` to fill. A pageable copy is slow, and overlaps with nothing.
speed:
  size: {virtual: {n: 262_144}}
  tiers:
    - {within: 2.2, points: 10}
    - {within: 1.3, points: 35}
hints:
  - While the first part of the result is on its way back, what could the engine that copies in be doing?
  - Pin x and out. Then loop over about eight slices, and give each a stream of its own for its copy in, its launch and its copy out. Wait only after the loop.
  - With size = (x.size + 7) // 8, loop over range(0, x.size, size). Pass stream=stream to cuda.to_device and to copy_to_host, and launch with [blocks, THREADS, stream]. Call cuda.synchronize() before the pinned block ends.
