"""A step of Adam. README.md has the lesson."""

from numba import cuda

THREADS = 256


@cuda.jit
def update(grad, rate, master, mean, square, weights):
    # TODO: update this thread's weight.
    pass


def solve(grad, rate, step, master, mean, square, weights):
    # TODO: what can be worked out here, once for all the threads?
    update[(grad.size + THREADS - 1) // THREADS, THREADS](grad, rate, master, mean, square, weights)
