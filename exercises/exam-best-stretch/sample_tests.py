import numpy as np
import pytest


def test_the_example(run):
    run(gains=[2, -5, 4, -1, 3, -7, 5]).assert_equal(best=6)


def check(run, gains):
    totals = np.cumsum(gains)
    run(gains=gains).assert_equal(best=np.max(totals - np.minimum.accumulate(totals - gains)))


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n):
    check(run, rng.integers(-1000, 1001, n, dtype=np.int32))
