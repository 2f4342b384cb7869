"""Blur an image in two passes. README.md has the lesson."""

from numba import cuda

TAPS = 13
RADIUS = TAPS // 2


@cuda.jit
def along_rows(image, weights, out):
    # TODO
    pass


def solve(image, weights, out):
    rows, cols = image.shape
    blocks, threads = ((cols + 31) // 32, (rows + 7) // 8), (32, 8)
    # TODO: this is one pass of two.
    along_rows[blocks, threads](image, weights, out)
