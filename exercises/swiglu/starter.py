"""Two products and a gate. README.md has the lesson."""

from numba import cuda

TILE = 16


@cuda.jit
def swiglu(x, w_gate, w_up, out):
    # TODO: make both sums for this thread's output, and gate one with the other.
    pass


def solve(x, w_gate, w_up, out):
    m, n = out.shape
    swiglu[((n + TILE - 1) // TILE, (m + TILE - 1) // TILE), (TILE, TILE)](x, w_gate, w_up, out)
