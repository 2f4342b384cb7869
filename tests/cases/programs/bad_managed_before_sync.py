"""The host reads a managed array while the kernel may still be writing it.

Expected: race
"""

import numpy as np
from numba import cuda


@cuda.jit
def fill(x):
    x[cuda.grid(1)] = 1


x = cuda.managed_array(256, np.float32)
fill[2, 128](x)
print(x.sum())  # <- here
