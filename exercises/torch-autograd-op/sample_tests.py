import numpy as np
import pytest

PLAIN, EXPANDED_GRADIENT, USED_TWICE = range(3)


def snake(x, alpha):
    return x + np.sin(alpha[:, None] * x) ** 2 / alpha[:, None]


def draw(rng, channels, length):
    x = rng.standard_normal((channels, length), dtype=np.float32)
    return x, rng.uniform(0.5, 2, channels).astype(np.float32)


def check_forward(run, rng, channels, length):
    x, alpha = draw(rng, channels, length)
    run(x=x, alpha=alpha).assert_close(y=snake(x.astype(np.float64), alpha))


def check_backward(run, rng, channels, length, case=PLAIN):
    """The expected gradients are finite differences of the forward pass."""
    x, alpha = draw(rng, channels, length)
    dy = rng.standard_normal((channels, length), dtype=np.float32)
    answer = run(x=x, alpha=alpha, dy=dy, case=case)
    x, alpha, step = x.astype(np.float64), alpha.astype(np.float64), 1e-5
    given = dy[:, :1] if case == EXPANDED_GRADIENT else dy
    by_x = (snake(x + step, alpha) - snake(x - step, alpha)) / (2 * step)
    by_alpha = (snake(x, alpha + step) - snake(x, alpha - step)) / (2 * step)
    answer.assert_close(dx=given * by_x, dalpha=(given * by_alpha).sum(axis=1))


@pytest.mark.part("forward")
def test_values(run, rng):
    check_forward(run, rng, 2, 5)


@pytest.mark.part("backward")
def test_gradients(run, rng):
    check_backward(run, rng, 2, 5)


@pytest.mark.part("backward")
@pytest.mark.speed
def test_at_the_speed_size(run, rng, channels, length):
    check_backward(run, rng, channels, length)
