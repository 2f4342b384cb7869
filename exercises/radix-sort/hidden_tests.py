import numpy as np
import pytest


@pytest.mark.parametrize("n", [33, 1025, 9001])
def test_any_length(run, rng, n):
    keys = rng.integers(0, 65536, n, dtype=np.int32)
    run(keys=keys).assert_equal(order=np.argsort(keys, kind="stable"))


def test_one_key(run):
    run(keys=[65535]).assert_equal(order=[0])


def test_few_different_keys(run, rng):
    keys = rng.choice(np.int32([0, 15, 4096, 65280, 65535]), 2500)
    run(keys=keys).assert_equal(order=np.argsort(keys, kind="stable"))
