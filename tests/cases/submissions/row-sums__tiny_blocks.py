"""A thread for each row, in blocks so small that each request touches only 7 sectors.

Expected: misses-budget
"""

from numba import cuda, float32

THREADS = 7


@cuda.jit
def sum_rows(a, out):
    row = cuda.grid(1)
    if row < a.shape[0]:
        total = float32(0)
        for col in range(a.shape[1]):
            total += a[row, col]
        out[row] = total


def solve(a, out):
    sum_rows[(a.shape[0] + THREADS - 1) // THREADS, THREADS](a, out)
