import numpy as np
import pytest
from sample_tests import check


@pytest.mark.parametrize("height, width", [(1, 5000), (5000, 1)])
def test_a_single_line(run, rng, height, width):
    check(run, rng.integers(0, 256, (height, width), dtype=np.uint8))


@pytest.mark.weight(3)
def test_a_size_that_fills_no_block(run, rng):
    check(run, rng.integers(0, 256, (75, 101), dtype=np.uint8))
