import numpy as np
import pytest


def steps_to_escape(xs, ys):
    x0, y0 = np.meshgrid(xs, ys)
    x, y, steps = np.zeros((3, *x0.shape), np.int32)
    for _ in range(255):
        going = x * x + y * y <= 4 << 24
        steps += going
        moved = ((x * x - y * y) >> 12) + x0, ((x * y) >> 11) + y0
        x, y = np.where(going, moved, (x, y))
    return steps


def test_along_the_axis(run):
    """The points -2, 0, 1 and 2. The first stays just on the limit."""
    run(xs=[-8192, 0, 4096, 8192], ys=[0]).assert_close(out=[[255, 255, 3, 2]])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows, cols):
    left, top = rng.integers(0, 24, 2)
    xs = np.linspace(left - 8192, left + 4096, cols).astype(np.int32)
    ys = np.linspace(top - 6144, top + 6144, rows).astype(np.int32)
    run(xs=xs, ys=ys).assert_close(out=steps_to_escape(xs, ys))
