"""Turn an image gray. README.md has the lesson."""

from numba import cuda

THREADS = 256


@cuda.jit
def to_gray(pixels, out):
    # TODO: load this thread's pixel, take it apart and store its gray.
    pass


def solve(image, out):
    # TODO: pass the image in a form that takes one load for each pixel.
    to_gray[(out.size + THREADS - 1) // THREADS, THREADS](image, out.reshape(out.size))
