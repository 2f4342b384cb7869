import numpy as np
import pytest
from sample_tests import assert_share, kept


def draw_seed(rng):
    # Triton compiles another version for a multiple of 16, so the seed is odd.
    return 2 * int(rng.integers(1, 2**29)) + 1


@pytest.mark.parametrize("n", [20_001])
def test_the_share_that_is_dropped(run, rng, n):
    assert_share(~kept(run, rng, n, 0.1, draw_seed(rng)), 0.1, "the elements become zero")


def test_one_seed_drops_the_same_elements_of_other_data(run, rng):
    seed = draw_seed(rng)
    forward, backward = (kept(run, rng, 3001, 0.75, seed) for _ in range(2))
    assert_share(~forward, 0.75, "the elements become zero")
    assert np.array_equal(forward, backward), "Two calls with one seed dropped different elements."


def test_another_seed_drops_other_elements(run, rng):
    seed = draw_seed(rng)
    first, second = (kept(run, rng, 3001, 0.5, each) for each in (seed, seed + 2))
    assert_share(first == second, 0.5, "the decisions agree between two seeds")
    assert_share(first[2:] == second[:-2], 0.5, "the decisions agree with a neighbouring seed's")


def test_the_pattern_does_not_repeat(run, rng):
    keep = kept(run, rng, 20_001, 0.5, draw_seed(rng))
    for distance in (2**power for power in range(14)):
        same = keep[distance:] == keep[:-distance]
        assert_share(same, 0.5, f"the decisions agree with the one {distance} places before")
