import numpy as np
import pytest


def test_the_example(run):
    answer = run(x=[7, 7, 7, 2, 5, 5, 7])
    answer.assert_equal(values=[7, 2, 5, 7, 0, 0, 0], lengths=[3, 1, 2, 1, 0, 0, 0], count=4)


def check(run, x):
    starts = np.flatnonzero(np.r_[True, x[1:] != x[:-1]])
    values, lengths = np.zeros((2, x.size), np.int32)
    values[: starts.size], lengths[: starts.size] = x[starts], np.diff(starts, append=x.size)
    run(x=x).assert_equal(values=values, lengths=lengths, count=starts.size)


def short_and_long(rng, n):
    changes = rng.random(n) < np.where(np.arange(n) < n // 2, 0.25, 1e-4)
    return rng.integers(-1000, 1000, n + 1, dtype=np.int32)[np.cumsum(changes)]


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n):
    check(run, short_and_long(rng, n))
