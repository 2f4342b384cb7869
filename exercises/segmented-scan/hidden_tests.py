import numpy as np
import pytest
from sample_tests import check, short_and_long


@pytest.mark.parametrize("n", [1, 33, 1025, 70_001])
def test_short_and_long_segments(run, rng, n):
    check(run, rng, short_and_long(n))


def test_one_segment(run, rng):
    check(run, rng, np.zeros(5000))


def test_heads_at_the_edges_of_warps_and_blocks(run, rng):
    check(run, rng, np.isin(np.arange(6000), [31, 32, 256, 1023, 2048, 2049, 4095, 5999]))
