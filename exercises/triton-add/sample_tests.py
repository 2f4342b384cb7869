import numpy as np
import pytest


def check_sum(run, rng, n):
    a, b = rng.standard_normal((2, n), dtype=np.float32)
    alpha = np.float32(rng.uniform(0.2, 0.8))
    run(a=a, b=b, alpha=alpha).assert_close(out=a + alpha * b.astype(np.float64))


def test_three_numbers(run):
    run(a=[1, 2, 3], b=[10, 20, 30], alpha=0.5).assert_close(out=[6, 12, 18])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n):
    check_sum(run, rng, n)
