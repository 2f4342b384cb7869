format: 1
title: Add on the device
arguments:
  step: {}
  x:    {dtype: int32, shape: [n], memory: pinned}
  out:  {dtype: int32, shape: [n], role: zeroed, memory: host}
returns: true
library_routines: false
host_may_compute: false
checks: true
feedback: full
device_memory: 1 MiB
correctness: {points: 30}
budgets:
  - {counter: allocations, max: 1, points: 10}
speed:
  size: {virtual: {n: 4096}}
