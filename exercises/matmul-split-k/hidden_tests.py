import pytest
from sample_tests import check


@pytest.mark.parametrize("m, k, n", [(1, 1, 1), (3, 4099, 5), (17, 777, 40), (210, 19, 170)])
def test_any_shape(run, rng, m, k, n):
    check(run, rng, m, k, n)
