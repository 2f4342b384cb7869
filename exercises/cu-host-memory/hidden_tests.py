import pytest
from sample_tests import check_blend


@pytest.mark.parametrize("n", [1, 257, 5000])
def test_any_length_that_fits(run, rng, n):
    check_blend(run, rng, n)


@pytest.mark.parametrize("free_bytes", [1024, 50_000])
def test_too_little_memory_is_reported_and_nothing_leaks(run, rng, free_bytes):
    check_blend(run, rng, 5000, free_bytes)
