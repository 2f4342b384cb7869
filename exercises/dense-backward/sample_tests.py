import numpy as np
import pytest


def test_against_finite_differences(run, rng):
    x, w, dy = (rng.standard_normal(shape, dtype=np.float32) for shape in [(3, 4), (4, 2), (3, 2)])
    inputs = {"x": x.astype(float), "w": w.astype(float), "b": np.zeros(2)}

    def loss(x, w, b):
        return ((x @ w + b) * dy).sum()

    def slopes(name, h=1e-3):
        array = inputs[name]
        nudges = h * np.eye(array.size).reshape(-1, *array.shape)
        up, down = ([loss(**inputs | {name: array + it}) for it in s * nudges] for s in (1, -1))
        return np.subtract(up, down).reshape(array.shape) / (2 * h)

    run(x=x, w=w, dy=dy).assert_close(dx=slopes("x"), dw=slopes("w"), db=slopes("b"))


@pytest.mark.speed
def test_at_the_speed_size(run, rng, m, k, n):
    x, w, dy = (rng.standard_normal(shape, dtype=np.float32) for shape in [(m, k), (k, n), (m, n)])
    wide = dy.astype(float)
    run(x=x, w=w, dy=dy).assert_close(dx=wide @ w.T, dw=x.T @ wide, db=wide.sum(axis=0))
