import pytest
from sample_tests import check


@pytest.mark.parametrize("n", [1, 128, 129, 1000])
def test_any_length(run, rng, n):
    check(run, rng, n)
