import numpy as np
import pytest


def check_scan(run, rng, n):
    x = rng.integers(-9, 10, n, dtype=np.int32)
    run(x=x).assert_equal(out=np.cumsum(x) - x)


def check_repeats(run, rng, n):
    x = rng.integers(0, 3, n, dtype=np.int32)
    places = np.flatnonzero(x[:-1] == x[1:])
    answer = run(x=x)
    answer.assert_equal(count=[places.size])
    assert np.array_equal(answer["places"][: places.size], places), "These are not the repeats."


@pytest.mark.part("exclusive_scan")
@pytest.mark.parametrize("n", [100])
def test_scan(run, rng, n):
    check_scan(run, rng, n)


@pytest.mark.part("find_repeats")
@pytest.mark.parametrize("n", [100])
def test_repeats(run, rng, n):
    check_repeats(run, rng, n)
