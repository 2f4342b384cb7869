format: 1
title: Mend the masks
requires: [triton]
arguments:
  prices: {dtype: float32, shape: [rows, cols]}
  lowest: {dtype: float32, shape: [rows], role: output}
  mean:   {dtype: float32, shape: [rows], role: output}
correctness: {points: 60, rtol: 2e-5}
budgets:
  - counter: global_bytes
    max: 2_400_000
    points: 20
    advice: Load each price once, where it is. Make no padded copy, and use tl.where to give a second reduction its own filler.
speed:
  size: {cuda: {rows: 32_768, cols: 1008}, virtual: {rows: 1008, cols: 496}}
  tiers:
    - {within: 1.6, points: 20}
hints:
  - Try 5 rows of 3 on paper. Which places of the second program's block exist? What is in the others, and what does that do to a minimum, and to a sum?
  - The load's mask forgets the rows, and one store has no mask. Then the filler 0 is right for the sum and wrong for the minimum. No single value of other suits both.
  - Use inside = (row[:, None] < rows) & (col < cols) for the load, and row < rows for both stores. Keep other=0.0 for the sum, and give the minimum tl.where(inside, block, float("inf")).
