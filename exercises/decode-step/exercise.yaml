format: 1
title: One step of decoding
arguments:
  q:      {dtype: float32, shape: [heads, 64]}
  keys:   {dtype: float32, shape: [heads, capacity, 64]}
  values: {dtype: float32, shape: [heads, capacity, 64]}
  length: {dtype: int32}
  out:    {dtype: float32, shape: [heads, 64], role: output}
correctness: {points: 50, rtol: 2e-5, atol: 5e-5}
budgets:
  - counter: global_load_sectors
    max: 180_000
    points: 15
    advice: Read each key and value once, with a warp's lanes along it, and keep the query in variables.
speed:
  size:
    cuda: {heads: 512, capacity: 520, length: 512}
    virtual: {heads: 32, capacity: 260, length: 256}
  bytes: 2 * heads * (length + 1) * 64 * 4
  tiers:
    - {within: 3.5, points: 15}
    - {within: 2.0, points: 35, needs_budgets: true}
hints:
  - Count the warps that you launch, against the thousand or so that the card can hold. What else, besides heads, can be shared out?
  - Give each head a block of 16 warps. Each warp runs an online softmax over every 16th token, and leaves its peak, total and 64 mixed values in shared memory.
  - After the barrier, let 64 threads take a column each. Each finds top, the largest of the peaks, adds up totals[w] * math.exp(peaks[w] - top) and parts[w, col] * math.exp(peaks[w] - top) over the warps w, and stores the second over the first.
