format: 1
title: Keep what passes a test
arguments:
  x:     {dtype: float32, shape: [n]}
  out:   {dtype: float32, shape: [n], role: zeroed}
  count: {dtype: int32, shape: [1], role: output}
correctness: {points: 50, rtol: 0, atol: 0}
budgets:
  - counter: global_atomics
    max: 0
    points: 10
    advice: On a card, places handed out by an atomic come in any order. Work them out with a scan.
  - counter: shared_atomics
    max: 0
    points: 5
    advice: Within a block too, atomics come in any order. Use a scan, or a ballot and cuda.popc.
  - counter: bytes_to_host
    max: 0
    points: 5
    advice: Let a kernel write count[0], and read no device array in Python.
speed:
  size: {cuda: {n: 33_554_432}, virtual: {n: 524_288}}
  tiers:
    - {within: 10.0, points: 15}
    - {within: 4.0, points: 30, needs_budgets: true}
hints:
  - A kept element's place in out is the number of kept elements before it. Which exercise works out such numbers?
  - One kernel writes keep[i] = 1 or 0 into int32 scratch memory. Your prefix sum scans that into a second array. A last kernel moves the kept values and writes the count.
  - In the last kernel, thread i checks i < x.size, then does out[scan[i] - 1] = x[i] if x[i] > 0. The thread with i == x.size - 1 also does count[0] = scan[i], whether or not its own value is kept.
