format: 1
title: Draw the Mandelbrot set
arguments:
  xs:  {dtype: int32, shape: [cols]}
  ys:  {dtype: int32, shape: [rows]}
  out: {dtype: int32, shape: [rows, cols], role: output}
correctness: {points: 50}
budgets:
  - counter: active_lanes
    min: 23
    points: 20
    advice: Give each warp a patch of pixels that is nearly square, so that its lanes stop together.
speed:
  size: {cuda: {rows: 4096, cols: 4096}, virtual: {rows: 256, cols: 256}}
  tiers:
    - {within: 3.5, points: 15}
    - {within: 2.0, points: 30, needs_budgets: true}
hints:
  - Which 32 pixels does one of your warps get? How far apart are the two that are farthest from each other?
  - A warp is 32 threads in a row of the block's numbering, in which x counts fastest. Choose a block that is narrower than a warp.
  - With blocks of 8 by 8 threads, a warp has 8 columns of 4 rows. Work out the new x and y both from the old ones, and leave the loop as soon as the point escapes.
