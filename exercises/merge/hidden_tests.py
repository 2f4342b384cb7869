import numpy as np
import pytest
from sample_tests import check


@pytest.mark.parametrize("m, n", [(1, 1), (1, 3000), (3000, 2), (2049, 4100)])
def test_any_lengths(run, rng, m, n):
    check(run, *(rng.integers(-(2**31), 2**31, size, dtype=np.int32) for size in (m, n)))


def test_repeats_and_extremes(run, rng):
    values = np.int32([-(2**31), -1, 0, 5, 2**31 - 1])
    check(run, rng.choice(values, 2500), rng.choice(values, 1500))


@pytest.mark.parametrize("shift", [-5000, 5000])
def test_one_list_ends_before_the_other_begins(run, rng, shift):
    a, b = rng.integers(0, 5000, (2, 2100), dtype=np.int32)
    check(run, a, b + shift)
