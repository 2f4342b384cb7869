import numpy as np
import pytest


def draw(rng, rows, cols):
    x = rng.standard_normal((rows, cols), dtype=np.float32)
    weight = rng.standard_normal(cols, dtype=np.float32)
    return x, weight, 1 / np.sqrt(np.mean(x.astype(float) ** 2, axis=1, keepdims=True) + 1e-5)


def check_forward(run, rng, rows, cols):
    x, weight, scale = draw(rng, rows, cols)
    run(x=x, weight=weight).assert_close(y=x * scale * weight)


def check_backward(run, rng, rows, cols):
    x, weight, scale = draw(rng, rows, cols)
    dy = rng.standard_normal((rows, cols), dtype=np.float32)
    g = dy.astype(float) * weight
    dx = scale * (g - x * scale**2 * np.mean(g * x, axis=1, keepdims=True))
    run(x=x, weight=weight, dy=dy).assert_close(dx=dx, dweight=(dy * x * scale).sum(axis=0))


@pytest.mark.part("forward")
@pytest.mark.parametrize("rows, cols", [(4, 64)])
def test_forward(run, rng, rows, cols):
    check_forward(run, rng, rows, cols)


@pytest.mark.part("backward")
@pytest.mark.parametrize("rows, cols", [(4, 64)])
def test_backward(run, rng, rows, cols):
    check_backward(run, rng, rows, cols)
