import pytest
from sample_tests import check


@pytest.mark.parametrize("rows, groups", [(1, 1), (67, 1), (2, 37), (13, 3)])
def test_any_shape(run, rng, rows, groups):
    check(run, rng, rows, groups)
