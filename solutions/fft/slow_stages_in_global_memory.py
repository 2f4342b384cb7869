"""The row lives in out while the stages run.

Expected: slow
"""

import math

from numba import complex64, cuda, float32, uint32

N = 256
HALF = N // 2


@cuda.jit
def transform(x, out):
    row, twiddles = out[cuda.blockIdx.x], cuda.shared.array(HALF, complex64)
    t, mine = cuda.threadIdx.x, cuda.blockIdx.x
    angle = float32(t) * float32(-math.pi / HALF)
    twiddles[t] = complex(math.cos(angle), math.sin(angle))
    for j in range(t, N, HALF):
        row[cuda.brev(uint32(j)) >> 24] = x[mine, j]
    cuda.syncthreads()

    for stage in range(8):
        half = 1 << stage
        k = t & (half - 1)
        i = 2 * (t - k) + k
        a, b = row[i], row[i + half] * twiddles[k << (7 - stage)]
        row[i], row[i + half] = a + b, a - b
        cuda.syncthreads()


def solve(x, out):
    transform[len(x), HALF](x, out)
