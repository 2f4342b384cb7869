import numpy as np
import pytest


def check_unit_length(run, x):
    energy = np.sum(x.astype(np.float64) ** 2)
    run(x=x).assert_close(energy=[energy], out=x / np.sqrt(energy))


def test_three_and_four(run):
    run(x=[3, -4]).assert_close(energy=[25], out=[0.6, -0.8])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n):
    check_unit_length(run, rng.standard_normal(n, dtype=np.float32))
