"""Loads before the guard. The optimiser sinks the load.

Expected: out-of-bounds
"""

import cupy as cp
import numpy as np

K = cp.RawKernel(
    r"""
extern "C" __global__ void k(const float* a, const float* b, float* out, int n) {
  int i = blockIdx.x*256+threadIdx.x;
  float s = a[i] + b[i];  // <- here
  if (i < n) out[i] = s;
}""",
    "k",
)


def solve(a, b, out):
    K(((a.size + 255) // 256,), (256,), (a, b, out, np.int32(a.size)))
