import numpy as np
import pytest


def check_polynomial(run, rng, n, terms):
    x = rng.uniform(-1, 1, n).astype(np.float32)
    coefficients = rng.standard_normal(terms, dtype=np.float32)
    expected = np.polyval(coefficients.astype(np.float64), x.astype(np.float64))
    run(x=x, coefficients=coefficients).assert_close(out=expected)


def test_twice_the_square_plus_one(run):
    run(x=[0, 1, 2, 3], coefficients=[2, 0, 1]).assert_close(out=[1, 3, 9, 19])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n):
    check_polynomial(run, rng, n, terms=8)
