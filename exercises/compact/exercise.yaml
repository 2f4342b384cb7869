format: 1
title: Keep what passes a test
arguments:
  x:     {dtype: float32, shape: [n]}
  out:   {dtype: float32, shape: [n], role: zeroed}
  count: {dtype: int32, shape: [1], role: output}
correctness: {points: 50, rtol: 0, atol: 0}
budgets:
  # No budget forbids atomics: a scan in one pass needs some, and the tests catch a shuffled answer.
  - counter: touched_bytes
    max: 32_000_000
    points: 10
    advice: Scan each block in registers and shared memory, so that only a few launches go over a whole array.
  - counter: active_lanes
    min: 8
    points: 5
    advice: Let the threads find their places together, with a scan. A loop in one thread leaves its warp idle.
  - counter: bytes_to_host
    max: 0
    points: 5
    advice: Let a kernel write count[0], and read no device array in Python.
speed:
  size: {cuda: {n: 33_554_432}, virtual: {n: 524_288}}
  # All of x, and the 45% of it that is kept.
  bytes: 4 * n + 9 * n // 5
  tiers:
    - {within: 10.0, points: 15}
    - {within: 4.0, points: 30, needs_budgets: true}
hints:
  - A kept element's place in out is the number of kept elements before it. Which exercise works out such numbers?
  - One kernel writes keep[i] = 1 or 0 into int32 scratch memory. Your prefix sum scans that into a second array. A last kernel moves the kept values and writes the count.
  - In the last kernel, thread i checks i < x.size, then does out[scan[i] - 1] = x[i] if x[i] > 0. The thread with i == x.size - 1 also does count[0] = scan[i], whether or not its own value is kept.
