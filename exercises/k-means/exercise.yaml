format: 1
title: A step of k-means
arguments:
  points:  {dtype: float32, shape: [n, 2]}
  centres: {dtype: float32, shape: [k, 2]}
  labels:  {dtype: int32, shape: [n], role: output}
  moved:   {dtype: float32, shape: [k, 2], role: output, rtol: 2e-5, atol: 1e-5}
correctness: {points: 50}
budgets:
  - counter: global_atomics
    max: 60_000
    points: 15
    advice: Let each block keep sums of its own in shared memory, and add them to the totals once.
  - counter: touched_bytes
    max: 4_000_000
    points: 5
    advice: Add a point to its centre's sums in the kernel that labels it, while it is in registers.
speed:
  size: {cuda: {n: 8_388_608, k: 16}, virtual: {n: 262_144, k: 16}}
  tiers:
    - {within: 4.0, points: 15}
    - {within: 2.0, points: 30, needs_budgets: true}
hints:
  - Once the labels are known, which earlier exercise is the adding up? And which step must wait until every block has finished?
  - One kernel labels the points, a whole grid apart, and adds each to sums in shared memory. At its end, each block adds its sums to totals in scratch memory that you have zeroed. A second kernel divides.
  - Keep x, y and a count for each centre. Zero them, wait, make three shared atomics for each point, and wait again. Then thread t, if below k, makes three global atomics. Use a strict < for the nearest, so that the first of equals wins.
