"""Max pooling. README.md has the lesson."""

from numba import cuda


@cuda.jit
def pool(x, window, stride, pad, out):
    # TODO: find this thread's window, and store its largest value.
    pass


def solve(x, window, stride, pad, out):
    # TODO: launch enough threads.
    pool[1, (32, 8)](x, window, stride, pad, out)
