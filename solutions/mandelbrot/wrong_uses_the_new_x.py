"""Works out y from the x of the same step.

Expected: wrong-answer
"""

from numba import cuda, int32

WIDTH, HEIGHT = 8, 8


@cuda.jit
def escape(xs, ys, out):
    col, row = cuda.grid(2)
    if row < ys.size and col < xs.size:
        x0, y0 = xs[col], ys[row]
        x, y, steps = int32(0), int32(0), 0
        while steps < 255 and x * x + y * y <= 4 << 24:
            x = int32(((x * x - y * y) >> 12) + x0)
            y = int32(((x * y) >> 11) + y0)
            steps += 1
        out[row, col] = steps


def solve(xs, ys, out):
    blocks = ((xs.size + WIDTH - 1) // WIDTH, (ys.size + HEIGHT - 1) // HEIGHT)
    escape[blocks, (WIDTH, HEIGHT)](xs, ys, out)
