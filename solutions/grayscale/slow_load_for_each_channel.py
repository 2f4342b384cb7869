"""Three loads of one byte each.

Expected: slow
"""

from numba import cuda

THREADS = 256


@cuda.jit
def to_gray(pixels, out):
    i = cuda.grid(1)
    if i < out.size:
        red, green, blue = pixels[4 * i], pixels[4 * i + 1], pixels[4 * i + 2]
        out[i] = (77 * red + 150 * green + 29 * blue + 128) >> 8


def solve(image, out):
    pixels = image.reshape(image.size)
    to_gray[(out.size + THREADS - 1) // THREADS, THREADS](pixels, out.reshape(out.size))
