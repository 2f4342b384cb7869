"""Fast Fourier transform: a block runs every stage of one row in shared memory.

Expected: full-marks
"""

import math

from numba import complex64, cuda, float32, uint32

N = 256
STAGES = 8


@cuda.jit
def transform(x, out):
    values = cuda.shared.array(N, complex64)
    row, t = cuda.blockIdx.x, cuda.threadIdx.x
    for i in range(t, N, N // 2):
        values[cuda.brev(uint32(i)) >> 24] = x[row, i]
    cuda.syncthreads()
    for stage in range(STAGES):
        half = 1 << stage
        k = t & (half - 1)
        low = 2 * (t - k) + k
        angle = float32(-math.pi) * float32(k) / float32(half)
        w = complex64(complex(math.cos(angle), math.sin(angle)))
        even, odd = values[low], w * values[low + half]
        values[low] = even + odd
        values[low + half] = even - odd
        cuda.syncthreads()
    for i in range(t, N, N // 2):
        out[row, i] = values[i]


def solve(x, out):
    transform[len(x), N // 2](x, out)
