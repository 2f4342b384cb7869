"""Draw the Mandelbrot set. README.md has the lesson."""

from numba import cuda

WIDTH, HEIGHT = 64, 1  # TODO: once it is right, try other shapes.


@cuda.jit
def escape(xs, ys, out):
    # TODO: count the steps of this thread's pixel.
    pass


def solve(xs, ys, out):
    blocks = ((xs.size + WIDTH - 1) // WIDTH, (ys.size + HEIGHT - 1) // HEIGHT)
    escape[blocks, (WIDTH, HEIGHT)](xs, ys, out)
