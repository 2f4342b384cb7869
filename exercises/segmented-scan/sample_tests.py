import numpy as np
import pytest


def test_the_example(run):
    answer = run(x=[3, 1, 4, 1, 5, 9, 2, 6], heads=[1, 0, 0, 1, 1, 0, 0, 0])
    answer.assert_equal(out=[3, 4, 8, 1, 5, 14, 16, 22])


def check(run, rng, chances):
    """Each element is a head with its chance."""
    x = rng.integers(-100, 101, chances.size, dtype=np.int32)
    heads = rng.random(chances.size) < chances
    heads[0] = True
    totals = np.cumsum(x)
    before_segment = (totals - x)[heads][np.cumsum(heads) - 1]
    run(x=x, heads=heads.astype(np.uint8)).assert_equal(out=totals - before_segment)


def short_and_long(n):
    return np.where(np.arange(n) < n // 2, 0.1, 1e-4)


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n):
    check(run, rng, short_and_long(n))
