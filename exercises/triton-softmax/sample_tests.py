import numpy as np
import pytest


def check_softmax(run, rng, x):
    temperature = np.float32(rng.uniform(0.6, 0.9))
    terms = np.exp((x.astype(np.float64) - x.max(axis=1, keepdims=True)) / temperature)
    run(x=x, temperature=temperature).assert_close(out=terms / terms.sum(axis=1, keepdims=True))


def test_small_scores_and_large_ones(run):
    weights = [0.0900306, 0.6652410, 0.2447285]
    run(x=[[0, 4, 2], [1000, 1004, 1002]], temperature=2).assert_close(out=[weights, weights])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows, cols):
    check_softmax(run, rng, rng.standard_normal((rows, cols), dtype=np.float32))
