import pytest
from sample_tests import check


@pytest.mark.parametrize("rows, cols", [(1, 1), (37, 5), (6, 130), (2, 4096)])
def test_any_shape(run, rng, rows, cols):
    check(run, rng, rows, cols)


def test_squares_too_large_for_float16(run, rng):
    check(run, rng, 3, 200, size=3000)


def test_values_so_small_that_epsilon_matters(run, rng):
    check(run, rng, 3, 200, size=1e-3)
