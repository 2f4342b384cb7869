import numpy as np
import pytest
from sample_tests import check, check_ring


@pytest.mark.parametrize("n", [257, 3001])
def test_a_ring(run, rng, n):
    check_ring(run, rng, n)


def test_wide_frontiers(run, rng):
    degrees = np.append(300, rng.integers(0, 6, 2000))
    check(run, degrees, rng.integers(0, len(degrees), degrees.sum()))


def test_one_long_path(run, rng):
    path = np.append(0, rng.permutation(129) + 1)
    following = np.empty_like(path)
    following[path] = np.roll(path, -1)
    check(run, np.ones_like(path), following)
