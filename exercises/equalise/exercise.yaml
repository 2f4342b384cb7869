format: 1
title: Equalise an image
parts:
  count:
    title: The histogram
    arguments:
      image:  &image {dtype: uint8, shape: [n]}
      counts: {dtype: int32, shape: [256], role: zeroed}
    correctness: {points: 20}
    budgets:
      - counter: global_atomics
        max: 70_000
        points: 10
        advice: Let each block count many pixels in shared memory, and add to counts once.
    speed:
      size: &size {cuda: {n: 67_108_864}, virtual: {n: 1_048_576}}
      tiers: [{within: 2.5, points: 10, needs_budgets: true}]
  make_table:
    title: The table
    arguments:
      counts: {dtype: int32, shape: [256]}
      table:  {dtype: uint8, shape: [256], role: output}
    correctness: {points: 35}
  remap:
    title: The new image
    arguments:
      image: *image
      table: {dtype: uint8, shape: [256]}
      out:   {<<: *image, role: output}
    correctness: {points: 15}
    speed:
      size: *size
      tiers: [{within: 2.0, points: 10}]
hints:
  - Each part is an exercise that you have done. Which are they, and how many blocks does the second need?
  - count is histogram, with bins in shared memory. make_table is a prefix sum in one block of 256 threads. remap takes a thread for each pixel.
  - In make_table, copy counts to shared memory. For each offset from 1 to 128, doubling, read sums[t - offset] if t >= offset, wait, add it to sums[t], and wait again. Store 255 * sums[t] // sums[255], worked out in 64 bits.
