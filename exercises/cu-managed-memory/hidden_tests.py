import pytest
from sample_tests import check_prefetched, check_steps


@pytest.mark.parametrize("n", [1, 257, 10_001])
def test_any_length(run, rng, n):
    check_steps(run, rng, n)


def test_a_long_signal_is_prefetched_both_ways(run, rng):
    moves = check_steps(run, rng, 40_000)
    for kind in ("upload", "download"):
        check_prefetched(moves, kind, "Prefetch each allocation whole, with its size in bytes.")
