format: 1
title: One kernel for many types
requires: [cuda-c++]
harness:
  drivers: [driver.cu]
  needs: [block_peaks]
arguments:
  block:        {dtype: int32}
  floats:       {dtype: float32, shape: [n]}
  doubles:      {dtype: float64, shape: [n]}
  longs:        {dtype: int64, shape: [n]}
  float_peaks:  {dtype: float32, shape: [(n + block - 1) // block], role: output}
  double_peaks: {dtype: float64, shape: [(n + block - 1) // block], role: output}
  long_peaks:   {dtype: int64, shape: [(n + block - 1) // block], role: output}
correctness: {points: 60, rtol: 0, atol: 0}
budgets:
  - counter: shared_bytes
    max: 1024
    points: 20
    advice: Size the shared array by T and BLOCK, not for the largest block that there could be.
speed:
  size: {cuda: {n: 8_388_608}, virtual: {n: 131_072}}
  tiers:
    - {within: 1.6, points: 20}
hints:
  - Go through the starter's kernel and mark everything that assumes a float, or assumes 256 threads. One of them is a value.
  - The shared array and every variable that holds data become T, and the sizes become BLOCK. A thread past the end needs a value that cannot win in any type, and fmaxf would round a double or a long.
  - Declare "__shared__ T tile[BLOCK]", and start the halving at BLOCK / 2. Let a thread past the end load x[n - 1], which is in its block anyway, and compare with max, which has an overload for each type.
