import numpy as np
import pytest


@pytest.mark.parametrize("rows, n", [(1, 1), (40, 2), (3, 33), (2, 513), (2, 1024)])
def test_any_shape(run, rng, rows, n):
    x = rng.standard_normal((rows, n), dtype=np.float32)
    run(x=x).assert_equal(out=np.sort(x))


def test_repeats_and_extremes(run, rng):
    x = rng.choice(np.float32([-np.inf, -3e38, -2, 0, 7, 3e38, np.inf]), (3, 100))
    run(x=x).assert_equal(out=np.sort(x))
