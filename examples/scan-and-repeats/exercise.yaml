format: 1
title: Prefix sums, and finding repeats
parts:
  exclusive_scan:
    title: Scan
    arguments:
      x:   &input {dtype: int32, shape: [n]}
      out: &output {<<: *input, role: output}
    correctness: {points: 20}
    speed: &speed
      size:
        - {virtual: {n: 100_000}, cuda: {n: 1_000_000}}
        - {virtual: {n: 400_000}, cuda: {n: 20_000_000}}
      # Full marks within a fifth of the reference's time, and in proportion beyond that.
      formula: 1.2 / ratio
      points: 30
  find_repeats:
    title: Repeats
    arguments:
      x:      *input
      places: *output
      count:  {dtype: int32, shape: [1], role: output}
    correctness: {points: 20}
    speed: *speed
hints:
  - Scan each block in shared memory, scan the blocks' totals in the same way, and add them on.
