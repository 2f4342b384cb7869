import numpy as np
import pytest


def test_a_row_whose_mean_square_is_25(run):
    answer = run(x=[[3, -2]], residual=[[4, 1]], gain=[1, 10])
    answer.assert_close(residual=[[7, -1]], out=[[1.4, -2]])


def check(run, rng, rows, cols, size=1.0):
    x = (size * rng.standard_normal((rows, cols))).astype(np.float16)
    residual = (size * rng.standard_normal((rows, cols))).astype(np.float32)
    gain = rng.uniform(0.5, 2, cols).astype(np.float32)
    total = residual.astype(float) + x
    out = total / np.sqrt(np.mean(total**2, axis=1, keepdims=True) + 1e-6) * gain
    run(x=x, residual=residual, gain=gain).assert_close(residual=total, out=out)


@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows, cols):
    check(run, rng, rows, cols)
