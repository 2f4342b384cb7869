"""Numba and CuPy use managed and mapped memory, and the host uses it between launches.

Expected: clean
"""

import cupy as cp
import numpy as np
from numba import cuda


@cuda.jit
def double(x):
    i = cuda.grid(1)
    if i < x.size:
        x[i] *= 2


for make in (cuda.managed_array, cuda.mapped_array):
    x = make(3000, np.float32)
    x[:] = np.arange(3000)
    for _ in range(2):
        double[12, 256](x)
        cuda.synchronize()
        x[0] += 1
    x.tofile("saved.bin")
    np.testing.assert_array_equal(np.fromfile("saved.bin", np.float32)[:3], [3, 4, 8])

cp.cuda.set_allocator(cp.cuda.malloc_managed)
assert int((cp.asarray(np.arange(100)) * 2).sum()) == 9900
print("ok")
