format: 1
title: Fuse a chain of operations
requires: [triton]
arguments:
  x:    &matrix {dtype: float32, shape: [rows, cols]}
  bias: {dtype: float32, shape: [cols]}
  gate: {dtype: float32, shape: [rows]}
  skip: *matrix
  y:    {<<: *matrix, role: output}
  peak: {dtype: float32, shape: [rows], role: output}
correctness: {points: 50, rtol: 1e-5, atol: 3e-6}
budgets:
  - counter: launches
    max: 1
    points: 25
    advice: Do the whole chain in one kernel. Give a program whole rows, so that it can find their peaks while it still holds y.
speed:
  size: {cuda: {rows: 32_768, cols: 1024}, virtual: {rows: 512, cols: 512}}
  tiers:
    - {within: 3.0, points: 10}
    - {within: 1.5, points: 25, needs_budgets: true}
hints:
  - For each line of the chain, ask which elements one result depends on. Which line needs the most, and what does that make a program's share?
  - Give each program a row. bias is indexed by the column, and gate is one number for the program. The peak must ignore the places past the row's end, so see what your fillers have become by then.
  - With h = x + bias, leaky_relu is tl.where(h > 0, h, 0.1 * h), and lerp is skip + tl.sigmoid(gate) * (h - skip). If x, bias and skip are all loaded with other=0.0, the filler ends as 0, which tl.max(tl.abs(y)) ignores.
