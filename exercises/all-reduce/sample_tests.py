import numpy as np
import pytest


def test_both_devices_get_the_sum(run):
    run(gradients=[[1, 2, 3], [10, 20, 30]], rounds=1).assert_close(out=[[11, 22, 33]] * 2)


def check(run, rng, n, rounds):
    gradients = rng.standard_normal((2, n), dtype=np.float32)
    total = gradients.sum(axis=0) * 2 ** (rounds - 1)
    run(gradients=gradients, rounds=rounds).assert_close(out=np.stack([total, total]))


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n, rounds):
    check(run, rng, n, rounds)
