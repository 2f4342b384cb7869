import pytest
from sample_tests import check_polynomial


@pytest.mark.parametrize("n", [1, 257, 5000])
def test_any_length(run, rng, n):
    check_polynomial(run, rng, n, terms=8)


@pytest.mark.parametrize("terms", [1, 40])
def test_any_number_of_terms(run, rng, terms):
    check_polynomial(run, rng, 1100, terms)
