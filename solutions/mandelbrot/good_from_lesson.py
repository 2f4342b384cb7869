"""Draw the Mandelbrot set, with each warp on a patch of 8 by 4 pixels.

Expected: full-marks
"""

from numba import cuda, int32

WIDTH, HEIGHT = 8, 16


@cuda.jit
def escape(xs, ys, out):
    col, row = cuda.grid(2)
    if col >= xs.size or row >= ys.size:
        return
    x0, y0 = xs[col], ys[row]
    x = y = steps = int32(0)
    while steps < 255 and int32(x * x + y * y) <= 4 << 24:
        x, y = int32((int32(x * x - y * y) >> 12) + x0), int32((int32(x * y) >> 11) + y0)
        steps = int32(steps + 1)
    out[row, col] = steps


def solve(xs, ys, out):
    blocks = ((xs.size + WIDTH - 1) // WIDTH, (ys.size + HEIGHT - 1) // HEIGHT)
    escape[blocks, (WIDTH, HEIGHT)](xs, ys, out)
