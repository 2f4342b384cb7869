import numpy as np
import pytest
from sample_tests import steps_to_escape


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
