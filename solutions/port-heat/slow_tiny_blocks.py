"""A warp walks down a column, in blocks so small that each request touches only 4 sectors.

Expected: slow
"""

from numba import cuda, float32

WIDTH, HEIGHT = 1, 4


@cuda.jit
def heat_step(old, rate, new):
    col, row = cuda.grid(2)
    rows, cols = old.shape
    if row < rows and col < cols:
        heat = old[row, col]
        if 0 < row < rows - 1 and 0 < col < cols - 1:
            around = old[row - 1, col] + old[row + 1, col] + old[row, col - 1] + old[row, col + 1]
            heat += rate * (around - float32(4) * heat)
        new[row, col] = heat


def solve(plate, rate, steps, out):
    rows, cols = plate.shape
    blocks = ((cols + WIDTH - 1) // WIDTH, (rows + HEIGHT - 1) // HEIGHT)
    spare = cuda.device_array_like(out)
    old = plate
    for steps_left in range(steps, 0, -1):
        new = out if steps_left % 2 else spare  # So that the last step lands in out.
        heat_step[blocks, (WIDTH, HEIGHT)](old, rate, new)
        old = new
