"""Assumes that the block with the last index finishes last.

Expected: incorrect
"""

import numpy as np
from numba import cuda, float32


@cuda.jit
def k(x, out, acc):
    s = cuda.shared.array(256, float32)
    t = cuda.threadIdx.x

    total = float32(0)
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        total += x[i]
    s[t] = total
    cuda.syncthreads()
    h = 128
    while h > 0:
        if t < h:
            s[t] += s[t + h]
        cuda.syncthreads()
        h //= 2
    if t == 0:
        before = cuda.atomic.add(acc, 0, s[0])
        if cuda.blockIdx.x == cuda.gridDim.x - 1:
            out[0] = before + s[0]


def solve(x, out):
    k[min((x.size + 255) // 256, 256), 256](x, out, cuda.to_device(np.zeros(1, np.float32)))
