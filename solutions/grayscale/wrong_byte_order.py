"""Takes red for the word's highest byte.

Expected: wrong-answer
"""

import numpy as np
from numba import cuda

THREADS = 256


@cuda.jit
def to_gray(pixels, out):
    i = cuda.grid(1)
    if i < out.size:
        pixel = pixels[i]
        red, green, blue = pixel >> 24, (pixel >> 16) & 255, (pixel >> 8) & 255
        out[i] = (77 * red + 150 * green + 29 * blue + 128) >> 8


def solve(image, out):
    pixels = image.reshape(image.size).view(np.uint32)
    to_gray[(out.size + THREADS - 1) // THREADS, THREADS](pixels, out.reshape(out.size))
