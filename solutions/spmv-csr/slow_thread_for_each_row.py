"""Each thread walks along a row of its own.

Expected: slow
"""

from numba import cuda, float32


@cuda.jit
def multiply(starts, columns, values, x, y):
    row = cuda.grid(1)
    if row < y.size:
        total = float32(0)
        for i in range(starts[row], starts[row + 1]):
            total += values[i] * x[columns[i]]
        y[row] = total


def solve(starts, columns, values, x, y):
    multiply[(y.size + 127) // 128, 128](starts, columns, values, x, y)
