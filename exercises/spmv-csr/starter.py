"""A sparse matrix times a vector. README.md has the lesson."""

from numba import cuda


@cuda.jit
def multiply(starts, columns, values, x, y):
    # TODO: add up this thread's share of a row.
    pass


def solve(starts, columns, values, x, y):
    # TODO: how many threads should a row have?
    multiply[(y.size + 127) // 128, 128](starts, columns, values, x, y)
