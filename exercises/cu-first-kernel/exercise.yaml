format: 1
title: A first kernel in CUDA C++
requires: [cuda-c++]
arguments:
  image: {dtype: float32, shape: [rows, cols]}
  top:   {dtype: int32}
  left:  {dtype: int32}
  gain:  {dtype: float32}
  out:   {dtype: float32, shape: [height, width], role: output}
correctness: {points: 60, rtol: 1e-6, atol: 0}
budgets:
  - counter: wasted_bytes
    max: 1_400_000
    points: 15
    advice: Let threadIdx.x run along a row, so that neighbouring threads touch neighbouring addresses.
speed:
  size: {cuda: {height: 4096, width: 4096}, virtual: {height: 512, width: 1024}}
  bytes: 8 * height * width
  tiers:
    - {within: 4.0, points: 10}
    - {within: 1.6, points: 25, needs_budgets: true}
hints:
  - Give each element of out a thread. Which row and column of out is this thread's, and which row and column of image is that?
  - Take the column from x and the row from y, and guard both. A row of image is cols long, but a row of out is width long, so the two flat indices differ.
  - Under "if (row < height && col < width)", set out[row * width + col] from image[(top + row) * cols + left + col]. The grid is (width + block.x - 1) / block.x blocks across, and likewise down.
