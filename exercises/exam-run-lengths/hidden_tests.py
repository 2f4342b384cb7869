import numpy as np
import pytest
from sample_tests import check, short_and_long


@pytest.mark.parametrize("n", [1, 33, 1025, 300_001])
def test_short_and_long_runs(run, rng, n):
    check(run, short_and_long(rng, n))


def test_no_two_neighbours_are_equal(run, rng):
    check(run, rng.permutation(2048).astype(np.int32))


def test_runs_that_end_with_warps_and_blocks(run, rng):
    values = np.int32([0, *rng.permutation([-(2**31), -1, 1, 2**31 - 1]), 0])
    check(run, np.repeat(values, [32, 224, 767, 1, 3072, 1024]))
