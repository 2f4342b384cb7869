import numpy as np
import pytest


def check_peaks(run, block, floats, doubles, longs):
    starts = np.arange(0, len(floats), block)
    run(block=block, floats=floats, doubles=doubles, longs=longs).assert_equal(
        float_peaks=np.maximum.reduceat(floats, starts),
        double_peaks=np.maximum.reduceat(doubles, starts),
        long_peaks=np.maximum.reduceat(longs, starts),
    )


def draw(rng, n):
    longs = rng.integers(-(2**62), 2**62, n)
    return rng.standard_normal(n, dtype=np.float32), rng.standard_normal(n), longs


def test_values_that_a_float_cannot_tell_apart(run):
    longs = np.int64([2**60, 2**60 + 1, 5])
    check_peaks(run, 32, np.float32([1, 3, 2]), np.float64([1, 1 + 1e-12, 0]), longs)


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n):
    check_peaks(run, 128, *draw(rng, n))
