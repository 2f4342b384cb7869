"""A dense layer, backward. README.md has the lesson."""

from numba import cuda

TILE = 16


@cuda.jit
def sum_rows(dy, db):
    # TODO
    pass


def solve(x, w, dy, dx, dw, db):
    # TODO: dx and dw.
    sum_rows[(db.size + 31) // 32, 32](dy, db)
