import numpy as np
import pytest


def test_five_values(run):
    run(x=[[3, -1, 4, 1, -1]]).assert_equal(out=[[-1, -1, 1, 3, 4]])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows, n):
    x = rng.standard_normal((rows, n), dtype=np.float32)
    run(x=x).assert_equal(out=np.sort(x))
