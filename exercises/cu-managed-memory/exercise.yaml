format: 1
title: Managed memory
requires: [cuda-c++]
arguments:
  x:   {dtype: float32, shape: [n + 1], memory: host}
  out: {dtype: float32, shape: [n], memory: host, role: output}
correctness: {points: 80}
budgets:
  - counter: bytes_to_host
    max: 262_144
    points: 10
    advice: Bring back only the result. Touching or prefetching the input after the launch moves it too.
  - counter: held_device_bytes
    max: 0
    points: 10
    advice: Managed memory is not collected for you. Give each allocation to cudaFree.
speed:
  size: {virtual: {n: 65_536}}
hints:
  - Follow each array. Who writes it, who reads it next, and what must have finished before that read?
  - Make two managed allocations, and fill the first with memcpy. Prefetch it to the GPU before the launch, and the second to the host after the launch. Then wait, since a prefetch does not.
  - Call cudaMemPrefetchAsync(input, (n + 1) * sizeof(float), 0), launch, and call cudaMemPrefetchAsync(result, n * sizeof(float), cudaCpuDeviceId). After cudaDeviceSynchronize, memcpy the result to out, and free both.
