import numpy as np
import pytest


@pytest.mark.parametrize("n", [1, 1025, 4096, 70_001])
def test_any_length(run, rng, n):
    x = rng.integers(-50, 51, n, dtype=np.int32)
    run(x=x).assert_equal(out=np.cumsum(x))


def test_tiles_that_add_up_to_zero(run, rng):
    x = rng.integers(-50, 51, 20_480, dtype=np.int32)
    x[1:16_384:2] = -x[:16_384:2]
    run(x=x).assert_equal(out=np.cumsum(x))
