format: 1
title: Time a kernel
arguments:
  a:   {dtype: float32, shape: [m, k]}
  b:   {dtype: float32, shape: [k, n]}
  out: {dtype: float32, shape: [m, n], role: output}
returns: true
correctness: {points: 90, sum_length: k}
budgets:
  - counter: threads
    min: 4096
    points: 5
    advice: Keep the starter's launch, with a thread for each element of out. The rate of a few threads says nothing about the card.
  - counter: active_lanes
    min: 16
    points: 5
    advice: Keep the starter's kernel and blocks, in which every lane of a warp has an element to work out.
speed:
  size: {virtual: {m: 256, k: 8, n: 256}}
hints:
  - When does a launch return, and whose clock knows when the kernel has finished? What does the first launch do that the second does not?
  - Launch once. Then record an event, launch a few times, record a second event and wait for it. The time between the two is in milliseconds, and covers all of those launches.
  - After stop.synchronize(), seconds = start.elapsed_time(stop) / 1000 / REPEATS. Return 2 * m * n * k / seconds / 1e12.
