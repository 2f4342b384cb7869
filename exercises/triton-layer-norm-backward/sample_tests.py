import numpy as np
import pytest


def check_gradients(run, rng, rows, cols):
    x, dy = rng.standard_normal((2, rows, cols), dtype=np.float32)
    x = 2 * x + 1
    weight = rng.standard_normal(cols, dtype=np.float32)
    mean, scale = x.mean(axis=1), 1 / np.sqrt(x.var(axis=1) + np.float32(0.01))
    normal = (x.astype(np.float64) - mean[:, None]) * scale[:, None]
    g = dy.astype(np.float64) * weight
    along = (g * normal).mean(axis=1, keepdims=True)
    run(x=x, weight=weight, mean=mean, scale=scale, dy=dy).assert_close(
        dx=scale[:, None] * (g - g.mean(axis=1, keepdims=True) - normal * along),
        dweight=(dy * normal).sum(axis=0),
        dbias=dy.sum(axis=0, dtype=np.float64),
    )


def test_two_rows(run, rng):
    check_gradients(run, rng, 2, 50)


@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows, cols):
    check_gradients(run, rng, rows, cols)
