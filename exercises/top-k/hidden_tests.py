import numpy as np
import pytest
from sample_tests import check


@pytest.mark.parametrize("rows, n, k", [(1, 1, 1), (9, 32, 32), (3, 77, 5), (2, 4096, 32)])
def test_any_shape(run, rng, rows, n, k):
    check(run, rng.standard_normal((rows, n), dtype=np.float32), k)


def test_repeats_and_masked_values(run, rng):
    check(run, rng.choice(np.float32([-np.inf] * 20 + [-3e38, -2, -2, -1]), (5, 130)), 30)


def test_the_best_all_in_one_place(run, rng):
    x = rng.random((3, 1000), dtype=np.float32)
    x[0].sort()
    x[1, 5::32] += 1
    x[2, 64:84] += 1
    check(run, x, 20)
