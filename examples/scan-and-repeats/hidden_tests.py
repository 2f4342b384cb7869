import pytest
from sample_tests import check_repeats, check_scan

LENGTHS = pytest.mark.parametrize("n", [1, 256, 1000, 70_000])


@pytest.mark.part("exclusive_scan")
@LENGTHS
def test_scan(run, rng, n):
    check_scan(run, rng, n)


@pytest.mark.part("find_repeats")
@LENGTHS
def test_repeats(run, rng, n):
    check_repeats(run, rng, n)
