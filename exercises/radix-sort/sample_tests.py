import numpy as np
import pytest


def test_equal_keys_keep_their_order(run):
    run(keys=[513, 2, 513, 65535, 2, 0]).assert_equal(order=[5, 1, 4, 0, 2, 3])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n):
    keys = rng.integers(0, 65536, n, dtype=np.int32)
    run(keys=keys).assert_equal(order=np.argsort(keys, kind="stable"))
