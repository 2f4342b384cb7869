import numpy as np
import pytest


@pytest.mark.parametrize("rows, cols", [(1, 2), (9, 31), (70, 33), (3, 1500)])
def test_any_shape(run, rng, rows, cols):
    y = np.exp(2 * rng.standard_normal((rows, cols), dtype=np.float32))
    y /= y.sum(axis=1, keepdims=True)
    dy = rng.standard_normal((rows, cols), dtype=np.float32)
    run(y=y, dy=dy).assert_close(dx=y * (dy - (y * dy.astype(float)).sum(axis=1, keepdims=True)))
