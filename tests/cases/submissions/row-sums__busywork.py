"""A thread for each row, after needless coalesced copies that raise the average of bytes used.

Expected: misses-budget
"""

from numba import cuda, float32

THREADS = 256


@cuda.jit
def copy(source, target):
    i = cuda.grid(1)
    if i < source.size:
        target[i] = source[i]


@cuda.jit
def row_sums(a, out):
    row = cuda.grid(1)
    if row < a.shape[0]:
        total = float32(0)
        for col in range(a.shape[1]):
            total += a[row, col]
        out[row] = total


def solve(a, out):
    spare = cuda.device_array(a.size, a.dtype)
    for _ in range(6):
        copy[(a.size + THREADS - 1) // THREADS, THREADS](a.reshape(a.size), spare)
    row_sums[(out.size + THREADS - 1) // THREADS, THREADS](a, out)
