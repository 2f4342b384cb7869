"""One of CuPy's routines whose kernels race among themselves, and have no `cupy` in their names.

Expected: clean
"""
import cupy as cp
import numpy as np

x = np.random.default_rng(0).random(3000, np.float32)
smallest = cp.argpartition(cp.asarray(x), 5)[:5].get()
assert set(smallest) == set(np.argsort(x)[:5])
values = cp.asarray(x)
values.partition(7)
assert values[7].get() == np.sort(x)[7]
print("ok")
