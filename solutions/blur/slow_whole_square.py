"""All 169 terms for each pixel.

Expected: slow
"""

from numba import cuda, float32

TAPS = 13
RADIUS = TAPS // 2


@cuda.jit
def blur(image, weights, out):
    col, row = cuda.grid(2)
    rows, cols = image.shape
    if row < rows and col < cols:
        total = float32(0)
        for y in range(max(row - RADIUS, 0), min(row + RADIUS + 1, rows)):
            across = float32(0)
            for x in range(max(col - RADIUS, 0), min(col + RADIUS + 1, cols)):
                across += weights[x - col + RADIUS] * image[y, x]
            total += weights[y - row + RADIUS] * across
        out[row, col] = total


def solve(image, weights, out):
    rows, cols = image.shape
    blur[((cols + 31) // 32, (rows + 7) // 8), (32, 8)](image, weights, out)
