import numpy as np
import pytest


def test_a_repeated_value_counts_twice(run):
    run(x=[[-4, 7, -1, 7, -9]], k=3).assert_equal(out=[[7, 7, -1]])


def check(run, x, k):
    run(x=x, k=k).assert_equal(out=-np.sort(-x)[:, :k])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows, n, k):
    check(run, rng.standard_normal((rows, n), dtype=np.float32), k)
