import numpy as np
import pytest


def test_the_picture(run):
    run(a=[1, 4, 5, 9, 12], b=[2, 6, 8, 10]).assert_equal(out=[1, 2, 4, 5, 6, 8, 9, 10, 12])


def check(run, a, b):
    run(a=np.sort(a), b=np.sort(b)).assert_equal(out=np.sort(np.concatenate([a, b])))


@pytest.mark.speed
def test_at_the_speed_size(run, rng, m, n):
    check(run, *(rng.integers(-(2**31), 2**31, size, dtype=np.int32) for size in (m, n)))
