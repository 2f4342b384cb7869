import numpy as np
import pytest


def check_rows(run, prices):
    mean = prices.mean(axis=1, dtype=np.float64)
    run(prices=prices).assert_close(lowest=prices.min(axis=1), mean=mean)


def test_whole_blocks(run, rng):
    check_rows(run, rng.uniform(1, 9, (16, 256)).astype(np.float32))


def test_four_rows_of_three(run):
    check_rows(run, np.float32([[3, 1, 2], [4, 4, 7], [9, 8, 7], [5, 6, 1]]))


@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows, cols):
    check_rows(run, rng.uniform(1, 9, (rows, cols)).astype(np.float32))
