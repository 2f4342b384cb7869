format: 1
title: Load the next tile meanwhile
requires: [cuda-c++, tensor-cores]
arguments:
  a:   {dtype: float16, shape: [m, k]}
  b:   {dtype: float16, shape: [k, n]}
  out: {dtype: float32, shape: [m, n], role: output}
# Tensor cores may truncate as they add, so this is a little looser than for float32 units.
correctness: {points: 40, rtol: 4e-6, atol: 1e-5, sum_length: k}
budgets:
  - counter: register_load_bytes
    max: 0
    points: 25
    advice: Fill the tiles with __pipeline_memcpy_async, which goes from global to shared memory directly.
  # Room for the first step, 64 deep, of any tile from 32 by 32 up.
  - counter: unhidden_copy_bytes
    max: 600_000
    points: 10
    advice: Start the next step's copies before you multiply this step's tiles, and wait for them only afterwards.
speed:
  # Few blocks for each SM, so that no other block hides a wait.
  size: {cuda: {m: 1024, k: 8192, n: 1024}, virtual: {m: 256, k: 1024, n: 256}}
  flops: 2 * m * k * n
  tiers:
    - {within: 1.5, points: 25, needs_budgets: true}
hints:
  - First swap the copy for an asynchronous one, with a wait straight after it, and see that the answer is still right. What could the block do between the start and the wait?
  - Give both tiles a first index, of 2. Start step 0 before the loop. In the loop, start the next step into the other buffer, if there is a next, and multiply this step's.
  - Each turn goes __pipeline_wait_prior(0), __syncthreads(), start and commit step + 1 into buffer (step + 1) % 2, multiply buffer step % 2. The one barrier says both that this step has arrived, and that every warp is done with the other buffer.
