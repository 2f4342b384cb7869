import numpy as np
import pytest


def check(run, degrees, neighbours):
    starts = np.concatenate([[0], np.cumsum(degrees)]).astype(np.int32)
    sources = np.repeat(np.arange(len(degrees)), degrees)
    levels, front, level = np.full(len(degrees), -1), [0], 0
    while len(front):
        levels[front] = level
        reached = neighbours[levels[sources] == level]
        front, level = reached[levels[reached] < 0], level + 1
    run(starts=starts, neighbours=neighbours).assert_equal(levels=levels)


def check_ring(run, rng, n):
    """Each edge goes at most a 64th of the way round, so the search takes about 35 levels."""
    degrees, reach = np.append(40, rng.integers(0, 9, n - 1)), n // 64 + 1
    steps = rng.integers(-reach, reach + 1, degrees.sum())
    check(run, degrees, (np.repeat(np.arange(n), degrees) + steps) % n)


def test_two_ways_to_one_vertex_and_none_to_another(run):
    answer = run(starts=[0, 2, 3, 4, 5, 6], neighbours=[1, 2, 3, 3, 0, 1])
    answer.assert_equal(levels=[0, 1, 1, 2, -1])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n):
    check_ring(run, rng, n)
