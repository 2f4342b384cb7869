"""The tests that students see."""

import numpy as np
import pytest


def test_three_numbers(run):
    run(factor=2, x=[1, -2, 3]).assert_close(out=[2, -4, 6])


# Runs only at the speed size, and only where the hidden tests are not at hand.
@pytest.mark.speed
def test_random_numbers(run, rng, n):
    factor, x = 2.5, rng.standard_normal(n, dtype=np.float32)
    run(factor=factor, x=x).assert_close(out=factor * x)
