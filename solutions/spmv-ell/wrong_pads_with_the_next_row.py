"""A spare slot takes whatever entry comes next.

Expected: wrong-answer
"""

from numba import cuda, float32

THREADS = 256


@cuda.jit
def fill_slots(starts, columns, values, ell_columns, ell_values):
    row = cuda.grid(1)
    width, rows = ell_values.shape
    if row < rows:
        first, end = starts[row], values.size
        for slot in range(width):
            is_entry = first + slot < end
            ell_columns[slot, row] = columns[first + slot] if is_entry else 0
            ell_values[slot, row] = values[first + slot] if is_entry else float32(0)


@cuda.jit
def add_slots(ell_columns, ell_values, x, y):
    row = cuda.grid(1)
    if row < y.size:
        total = float32(0)
        for slot in range(len(ell_values)):
            total += ell_values[slot, row] * x[ell_columns[slot, row]]
        y[row] = total


def pack(starts, columns, values, width, ell_columns, ell_values):
    blocks = (ell_values.shape[1] + THREADS - 1) // THREADS
    fill_slots[blocks, THREADS](starts, columns, values, ell_columns, ell_values)


def multiply(ell_columns, ell_values, x, y):
    add_slots[(y.size + THREADS - 1) // THREADS, THREADS](ell_columns, ell_values, x, y)
