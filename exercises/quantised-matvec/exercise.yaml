format: 1
title: Weights in four bits
arguments:
  packed: {dtype: int32, shape: [rows, groups, 32]}
  scales: {dtype: float32, shape: [rows, groups]}
  x:      {dtype: float32, shape: [256 * groups]}
  out:    {dtype: float32, shape: [rows], role: output}
correctness: {points: 50, rtol: 1e-6, atol: 2e-6, sum_length: 256 * groups}
budgets:
  - counter: touched_bytes
    max: 1_500_000
    points: 15
    advice: Unpack each word in the kernel that multiplies, and store no unpacked weight.
  - counter: wasted_bytes
    max: 1_500_000
    points: 5
    advice: Let a warp's lanes take the 32 words of one group, and load its scale once.
speed:
  size: {cuda: {rows: 16384, groups: 64}, virtual: {rows: 1024, groups: 8}}
  flops: 512 * rows * groups
  tiers:
    - {within: 5.0, points: 15}
    - {within: 2.0, points: 30, needs_budgets: true}
hints:
  - Unpack the example word by hand. Then take a warp that has loaded one group, a word for each lane. Which values of x does lane 5 need?
  - Give each row a warp, as in matvec. For each group, a lane loads one word, and adds up its eight products. It multiplies that by the group's scale, and adds it to its total. Shuffles finish the row.
  - Code j of a word is (word >> 4 * j) & 15, and it meets x[256 * group + 32 * j + lane]. Convert code - 8 to float32 before you multiply, and take away the 8 as a signed number.
