import numpy as np
import pytest
from sample_tests import check_peaks, draw


@pytest.mark.parametrize("n", [1, 3000])
def test_blocks_of_128(run, rng, n):
    check_peaks(run, 128, *draw(rng, n))


@pytest.mark.parametrize("block", [32, 512])
def test_other_block_sizes(run, rng, block):
    check_peaks(run, block, *draw(rng, 12 * block + 5))


def test_values_far_below_zero(run, rng):
    floats, doubles, longs = (-np.abs(each) for each in draw(rng, 200))
    check_peaks(run, 128, floats - 1, (doubles - 1) * 1e100, longs)


def test_the_peak_is_at_each_place_in_turn(run, rng):
    floats, doubles, longs = draw(rng, 32 * 32)
    floats[::33], doubles[::33], longs[::33] = 100, 100, 2**62 + 1
    check_peaks(run, 32, floats, doubles, longs)
