"""One of CuPy's routines whose kernels race among themselves, and have no `cupy` in their names.

Expected: clean
"""
import cupy as cp
import numpy as np

x = np.random.default_rng(0).random(3000, np.float32)
smallest = cp.argpartition(cp.asarray(x), 5)[:5].get()
assert set(smallest) == set(np.argsort(x)[:5])
print("ok")
