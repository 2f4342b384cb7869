"""Includes the headers that any C programmer would.

Expected: correct
"""

import cupy as cp

k = cp.RawKernel(
    r"""
#include <stdio.h>
#include <stdint.h>
#include <math.h>
#include <cuda_runtime.h>
extern "C" __global__ void brightness(const uint8_t* image, float gain, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    out[i] = gain * (0.299f * image[3*i] + 0.587f * image[3*i+1] + 0.114f * image[3*i+2]);
}
""",
    "brightness",
)


def solve(image, gain, out):
    k(((out.size + 255) // 256,), (256,), (image, gain, out, cp.int32(out.size)))
