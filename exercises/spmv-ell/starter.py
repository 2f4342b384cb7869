"""A layout for short rows. README.md has the lesson."""

from numba import cuda  # noqa: F401


def pack(starts, columns, values, width, ell_columns, ell_values):
    # TODO: write a kernel for each of these two, and launch it.
    pass


def multiply(ell_columns, ell_values, x, y):
    pass
