"""Adds up 256 terms for each output.

Expected: slow
"""

import math

from numba import complex64, cuda, float32

N = 256


@cuda.jit
def transform(x, out):
    twiddles = cuda.shared.array(N, complex64)
    k, mine = cuda.threadIdx.x, cuda.blockIdx.x
    angle = float32(k) * float32(-2 * math.pi / N)
    twiddles[k] = complex(math.cos(angle), math.sin(angle))
    cuda.syncthreads()
    total = complex64(0)
    for j in range(N):
        total += x[mine, j] * twiddles[j * k & (N - 1)]
    out[mine, k] = total


def solve(x, out):
    transform[len(x), N](x, out)
