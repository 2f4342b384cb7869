"""The first pass's result is never used.

Expected: wrong-answer
"""

from numba import cuda, float32

TAPS = 13
RADIUS = TAPS // 2


@cuda.jit
def along_rows(image, weights, out):
    col, row = cuda.grid(2)
    rows, cols = image.shape
    if row < rows and col < cols:
        total = float32(0)
        for j in range(TAPS):
            if 0 <= col + j - RADIUS < cols:
                total += weights[j] * image[row, col + j - RADIUS]
        out[row, col] = total


@cuda.jit
def down_columns(image, weights, out):
    col, row = cuda.grid(2)
    rows, cols = image.shape
    if row < rows and col < cols:
        total = float32(0)
        for i in range(TAPS):
            if 0 <= row + i - RADIUS < rows:
                total += weights[i] * image[row + i - RADIUS, col]
        out[row, col] = total


def solve(image, weights, out):
    rows, cols = image.shape
    blocks, threads = ((cols + 31) // 32, (rows + 7) // 8), (32, 8)
    across = cuda.device_array_like(image)
    along_rows[blocks, threads](image, weights, across)
    down_columns[blocks, threads](image, weights, out)
