format: 1
title: The largest few
arguments:
  x:   {dtype: float32, shape: [rows, n]}
  out: {dtype: float32, shape: [rows, k], role: output}
correctness: {points: 50, rtol: 0, atol: 0}
budgets:
  # Selection by digits reads a row five times.
  - counter: global_load_sectors
    max: 720_000
    points: 10
    advice: Do not read the row again for each value that you want. Keep the best so far, and pass over it once.
  - counter: instructions
    max: 3_500_000
    points: 10
    advice: Do not put the whole row in order. One comparison with the least of the best so far dismisses most values.
speed:
  size: {cuda: {rows: 8192, n: 4096, k: 16}, virtual: {rows: 256, n: 4096, k: 16}}
  tiers:
    - {within: 6.0, points: 15}
    - {within: 3.0, points: 30, needs_budgets: true}
hints:
  - Suppose that the warp has the best k so far, in order. What must be true of a new value for anything to change, and how do 32 lanes find out at once?
  - Start every lane's best at minus infinity. Load 32 values, and take a ballot of those above lane k - 1's best. For each set bit, shuffle that value to every lane, and insert it.
  - To insert, let each lane fetch the best of the lane before it, with a shuffle up by one; lane 0 takes infinity. If the new value is above a lane's own, the lane takes the smaller of the new value and the one it fetched. Fetch the bar again after each 32.
