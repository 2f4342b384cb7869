from numba import cuda  # noqa: F401


def nonzeros(x):
    # TODO: let each thread claim a place with an atomic, and cut the arrays to the count.
    return None


def spmv(starts, cols, values, x, y):
    # TODO: add up each row.
    pass


def hops(starts, cols, dist):
    # TODO: launch a kernel for each level, until one finds no new node.
    pass
