"""An embedding, backward. README.md has the lesson."""

from numba import cuda


@cuda.jit
def scatter(tokens, dy, dtable):
    # TODO: add this thread's part of dy to dtable.
    pass


def solve(tokens, dy, dtable):
    # TODO: choose the grid and the block.
    scatter[1, 32](tokens, dy, dtable)
