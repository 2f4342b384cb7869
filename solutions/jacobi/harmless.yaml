format: 1
mutants:
  - function: sweep
    line: "if cuda.syncthreads_or(int32(has_moved)) and cuda.threadIdx.x + cuda.threadIdx.y == 0:"
    becomes: "if cuda.syncthreads_or(int32(has_moved)) and cuda.threadIdx.y + cuda.threadIdx.y == 0:"
    reason: More threads then raise the same flag.
  - function: sweep
    line: "if cuda.syncthreads_or(int32(has_moved)) and cuda.threadIdx.x + cuda.threadIdx.y == 0:"
    becomes: "if cuda.syncthreads_or(int32(has_moved)) and cuda.threadIdx.x + cuda.threadIdx.x == 0:"
    reason: More threads then raise the same flag.
