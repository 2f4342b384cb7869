import numpy as np
import pytest


def check_smooth(run, rng, n):
    x = rng.standard_normal(n + 2, dtype=np.float32)
    run(x=x).assert_close(out=np.convolve(x, [0.25, 0.5, 0.25], mode="valid"))


def test_a_spike_is_spread_out(run):
    run(x=[0, 0, 8, 0, 0]).assert_close(out=[2, 4, 2])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n):
    check_smooth(run, rng, n)
