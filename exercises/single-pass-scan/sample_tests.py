import numpy as np
import pytest


def test_four_values(run):
    run(x=[3, -1, 4, 1]).assert_equal(out=[3, 2, 6, 7])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n):
    x = rng.integers(-50, 51, n, dtype=np.int32)
    run(x=x).assert_equal(out=np.cumsum(x))
