import numpy as np
import pytest


def check(run, rng, n, share):
    lengths = rng.integers(1, 1000, (n, n), dtype=np.int32)
    dist = np.where(rng.random((n, n)) < share, lengths, np.int32(1_000_000_000))
    np.fill_diagonal(dist, 0)
    expected = dist
    for k in range(n):
        expected = np.minimum(expected, expected[:, k, None] + expected[k])
    run(dist=dist).assert_equal(dist=expected)


def test_a_stop_shortens_the_way(run):
    far = 1_000_000_000
    answer = run(dist=[[0, 9, 2], [far, 0, far], [far, 3, 0]])
    answer.assert_equal(dist=[[0, 5, 2], [far, 0, far], [far, 3, 0]])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n):
    check(run, rng, n, 0.05)
