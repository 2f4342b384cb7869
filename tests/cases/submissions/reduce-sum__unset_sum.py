"""A C++ accumulator that is never zeroed.

Expected: uninitialized
"""

import cupy as cp
import numpy as np

K = cp.RawKernel(
    r"""
extern "C" __global__ void k(const float* x, float* out, int n) {
  __shared__ float s[256];
  int t = threadIdx.x;
  float sum;  // <- here
  for (int i = blockIdx.x*256+t; i < n; i += gridDim.x*256) sum += x[i];
  s[t] = sum; __syncthreads();
  for (int h = 128; h > 0; h /= 2) { if (t < h) s[t] += s[t+h]; __syncthreads(); }
  if (t == 0) atomicAdd(out, s[0]);
}""",
    "k",
)


def solve(x, out):
    K((min((x.size + 255) // 256, 256),), (256,), (x, out, np.int32(x.size)))
