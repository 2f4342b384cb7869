import numpy as np
import pytest
from sample_tests import check


@pytest.mark.parametrize("n", [1, 33, 2049, 300_001])
def test_any_length(run, rng, n):
    check(run, rng.integers(-1000, 1001, n, dtype=np.int32))


def test_only_losses(run, rng):
    check(run, rng.integers(-1000, -500, 100, dtype=np.int32))


def test_only_gains(run, rng):
    check(run, rng.integers(1, 1001, 5000, dtype=np.int32))


@pytest.mark.parametrize("start, end", [(0, 3), (2040, 2050), (700, 6500), (6998, 7000)])
def test_a_stretch_among_losses(run, rng, start, end):
    gains = rng.integers(-1000, 0, 7000, dtype=np.int32)
    gains[start:end] += 900
    check(run, gains)
