import numpy as np
from numba import cuda


@cuda.jit
def double(values):
    values[cuda.grid(1)] *= 2


double[2, 64](cuda.to_device(np.ones(100, np.float32)))
