import pytest
from sample_tests import check


@pytest.mark.parametrize("m, k, n", [(128, 64, 256), (384, 128, 128), (128, 320, 128)])
def test_any_shape(run, rng, m, k, n):
    check(run, rng, m, k, n)


def test_sums_too_large_for_float16(run, rng):
    check(run, rng, 128, 64, 128, 100, 300)
