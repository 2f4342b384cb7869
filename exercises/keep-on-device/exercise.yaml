format: 1
title: Keep data on the device
arguments:
  x:   {dtype: float32, shape: [n], memory: host}
  out: {dtype: float32, shape: [n], memory: host, role: output}
correctness: {points: 50}
budgets:
  # A little over the 400,000 of x, for the halos of an answer that works in chunks.
  - counter: bytes_to_device
    max: 440_000
    points: 15
    advice: Copy x in once. Arrays for the steps in between need no copy, only cuda.device_array_like.
  - counter: bytes_to_host
    max: 400_000
    points: 15
    advice: Pass the kernels device arrays, and copy back only the result of the last step.
speed:
  size: {virtual: {n: 100_000}}
  tiers:
    - {within: 1.3, points: 20}
hints:
  - Which values does the host need to see? Which only pass from one kernel to the next?
  - Copy x in with cuda.to_device, and make a second device array with cuda.device_array_like. Let the kernels pass the data back and forth between the two.
  - With a = cuda.to_device(x) and b = cuda.device_array_like(x), launch square on (a, b), smooth on (b, a) and root on (a, b). Finish with b.copy_to_host(out).
