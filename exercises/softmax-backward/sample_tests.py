import numpy as np
import pytest


def test_against_the_jacobian(run):
    y, dy = np.array([0.5, 0.3, 0.2]), np.array([1, -2, 4])
    run(y=[y], dy=[dy]).assert_close(dx=[dy @ (np.diag(y) - np.outer(y, y))])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows, cols):
    y = np.exp(2 * rng.standard_normal((rows, cols), dtype=np.float32))
    y /= y.sum(axis=1, keepdims=True)
    dy = rng.standard_normal((rows, cols), dtype=np.float32)
    run(y=y, dy=dy).assert_close(dx=y * (dy - (y * dy.astype(float)).sum(axis=1, keepdims=True)))
