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


@pytest.mark.parametrize("rows, cols", [(48, 64)])
def test_the_whole_set(run, rng, rows, cols):
    left, top = rng.integers(0, 24, 2)
    xs = np.linspace(left - 8192, left + 4096, cols).astype(np.int32)
    ys = np.linspace(top - 6144, top + 6144, rows).astype(np.int32)
    run(xs=xs, ys=ys).assert_close(out=steps_to_escape(xs, ys))


@pytest.mark.parametrize("height, width", [(1, 1), (1, 70), (70, 3), (33, 65)])
def test_any_points(run, rng, height, width):
    """Not run at the speed size, where scattered points would diverge in any shape of warp."""
    xs = rng.integers(-8192, 4096, width, dtype=np.int32)
    ys = rng.integers(-5000, 5000, height, dtype=np.int32)
    run(xs=xs, ys=ys).assert_close(out=steps_to_escape(xs, ys))
