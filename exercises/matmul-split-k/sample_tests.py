import numpy as np
import pytest


def test_one_long_sum(run):
    run(a=[[1] * 1000], b=[[2]] * 1000).assert_close(out=[[2000]])


def check(run, rng, m, k, n):
    a = 2 * rng.random((m, k), dtype=np.float32) - 1
    b = 2 * rng.random((k, n), dtype=np.float32) - 1
    run(a=a, b=b).assert_close(out=a.astype(float) @ b)


@pytest.mark.speed
def test_at_the_speed_size(run, rng, m, k, n):
    check(run, rng, m, k, n)
