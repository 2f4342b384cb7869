"""Sort with a network. README.md has the lesson."""

from numba import cuda

LONGEST = 1024
THREADS = 256


@cuda.jit
def sort_rows(x, out):
    # TODO: load this block's row into shared memory, and pad it.
    # TODO: run the stages.
    # TODO: store the row.
    pass


def solve(x, out):
    sort_rows[x.shape[0], THREADS](x, out)
