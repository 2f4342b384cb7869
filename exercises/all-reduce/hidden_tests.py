import pytest
from sample_tests import check


@pytest.mark.parametrize("n, rounds", [(1, 1), (2, 1), (1024, 1), (5001, 1), (777, 3)])
def test_any_length(run, rng, n, rounds):
    check(run, rng, n, rounds)
