format: 1
title: Sort with a network
arguments:
  x:   {dtype: float32, shape: [rows, n]}
  out: {dtype: float32, shape: [rows, n], role: output}
correctness: {points: 50, rtol: 0, atol: 0}
budgets:
  # A thread that sorts a few neighbours in registers first may load and store them one by one.
  - counter: global_sectors
    max: 150_000
    points: 20
    advice: Load each row into shared memory once, run every stage there, and store it once.
speed:
  size: {cuda: {rows: 8192, n: 1024}, virtual: {rows: 64, n: 1024}}
  tiers:
    - {within: 4.5, points: 15}
    - {within: 2.2, points: 30, needs_budgets: true}
hints:
  - Write out the places 0 to 7 in binary, beside the picture. How do the two ends of an arrow differ, and which bit says where it points?
  - Give each row a block, and pad it with infinity up to a power of two. The outer loop doubles length, from 2 up to that size. The inner one halves distance, from length / 2 down to 1. A barrier follows each stage.
  - Pair p has the places low = 2 * p - (p & (distance - 1)) and low + distance. It sorts upwards if (low & length) == 0, and downwards otherwise. Let the threads loop over the size / 2 pairs, and at the end store only the first n places.
