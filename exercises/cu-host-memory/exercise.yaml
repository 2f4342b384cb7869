format: 1
title: Allocate, copy, check and free
requires: [cuda-c++]
harness:
  drivers: [driver.cu]
  needs: [blend]
arguments:
  a:      {dtype: float32, shape: [n], memory: host}
  b:      {dtype: float32, shape: [n], memory: host}
  weight: {dtype: float32}
  taken:  {dtype: int32}
  out:    {dtype: float32, shape: [n], memory: host, role: output}
  status: {dtype: int32, shape: [1], memory: host, role: output}
device_memory: 1 MiB
correctness: {points: 70}
budgets:
  - counter: bytes_to_device
    max: 524_288
    points: 15
    advice: Upload only a and b. The kernel overwrites the result, so its old values need not cross the bus.
  - counter: bytes_to_host
    max: 262_144
    points: 15
    advice: Download only the result. The host still has a and b.
speed:
  size: {virtual: {n: 65_536}}
hints:
  - List every call that can fail. For each one, what has been allocated by then, and who frees it?
  - Allocate, copy in, launch, ask cudaGetLastError, and copy out, stopping at the first error. Freeing is easiest in a destructor, which runs on every return. cudaFree(nullptr) does nothing.
  - Write a struct with "float* data = nullptr" and a destructor that calls cudaFree(data). Declare one for each array, and wrap each call, such as cudaMalloc(&x.data, n * sizeof(float)), in TRY. End with "return cudaMemcpy(out, ..., cudaMemcpyDeviceToHost)".
