"""A race in the program's own expression, inside a kernel that CuPy wrote around it.

Expected: race
"""
import cupy as cp

count = cp.ElementwiseKernel(
    "int32 x",
    "raw int32 bins",
    "bins[x] += 1",  # <- here
    "count",
)
count(cp.arange(64, dtype=cp.int32) % 4, cp.zeros(4, cp.int32))
