import pytest
from sample_tests import check, check_random


@pytest.mark.parametrize("n, capacity", [(1, 1), (257, 7), (5001, 3000)])
def test_any_sizes(run, rng, n, capacity):
    check_random(run, rng, n, capacity)


def test_all_start_at_the_last_slot_and_fill_the_table(run, rng):
    distinct = 50 * rng.choice(10_000, 50, replace=False) + 49
    check(run, rng.permutation(distinct.repeat(3)), 50)
