import pytest
from sample_tests import check_sum


@pytest.mark.parametrize("n", [1, 1023, 4096, 20_001])
def test_any_length(run, rng, n):
    check_sum(run, rng, n)
