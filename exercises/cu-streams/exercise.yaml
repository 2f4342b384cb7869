format: 1
title: A pipeline of streams
requires: [cuda-c++]
arguments:
  x:   {dtype: float32, shape: [n + 2], memory: host}
  out: {dtype: float32, shape: [n], memory: host, role: output}
correctness: {points: 45}
budgets:
  - counter: pageable_bytes
    max: 0
    points: 10
    advice: Pin x and out with cudaHostRegister before the first copy. A pageable copy makes the host wait.
  - counter: peak_device_bytes
    max: 1_048_576
    points: 10
    advice: Give each of a few streams buffers for one chunk, and reuse them for its later chunks.
speed:
  size: {virtual: {n: 262_144}}
  tiers:
    - {within: 2.2, points: 10}
    - {within: 1.3, points: 35, needs_budgets: true}
hints:
  - A buffer may take a new chunk once the old one has left it. What already guarantees that order, with no wait on the host?
  - Make about three streams, each with an input and an output buffer for one chunk, and deal the chunks to them in turn. A chunk of count results needs count + 2 inputs. Wait once, before you unpin or free anything.
  - Register x and out. For chunk c, take s = c % 3 and count = min(CHUNK, n - c * CHUNK), with CHUNK about 16,384. Queue in streams[s] the cudaMemcpyAsync of count + 2 floats, the launch, and the copy back of count floats. After the loop, call cudaDeviceSynchronize.
