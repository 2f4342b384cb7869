format: 1
title: Mend the host code
requires: [cuda-c++]
arguments:
  x:            {dtype: float32, shape: [n], memory: host}
  coefficients: {dtype: float32, shape: [terms], memory: host}
  out:          {dtype: float64, shape: [n], memory: host, role: output}
correctness: {points: 60, rtol: 1e-9, atol: 1e-11}
budgets:
  - counter: held_device_bytes
    max: 0
    points: 25
    advice: Every buffer must still be freed, once, after its last use. Removing a free only trades one mistake for a leak.
  - counter: peak_device_bytes
    max: 790_528
    points: 15
    advice: Allocate what each array needs, which is its count times the size of its own element.
speed:
  size: {virtual: {n: 65_536}}
hints:
  - Take the first finding only. For each size, ask whether it is bytes or elements, and of which type. For each pointer, ask where it points and whether that memory is still there.
  - There are four mistakes. Two are sizes, one is a direction, and one is a buffer that is freed when a function returns, while its pointer lives on.
  - Allocate n * sizeof(double) for the results, and copy count * sizeof(float) in upload. The last copy is cudaMemcpyDeviceToHost. Make the buffers in solve and pass them to upload by reference, so that they live until solve ends.
