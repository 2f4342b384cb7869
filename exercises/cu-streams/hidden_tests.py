import pytest
from sample_tests import check_smooth


@pytest.mark.parametrize("n", [1, 257, 16_384, 100_003])
def test_any_length(run, rng, n):
    check_smooth(run, rng, n)
