import numpy as np
import pytest


def test_a_gate_that_is_shut_and_one_that_is_open(run):
    answer = run(x=[[1, 2]], w_gate=[[-10, 10], [-10, 10]], w_up=[[1, 1], [2, 3]])
    answer.assert_close(out=[[0, 210]])


def check(run, x, w_gate, w_up):
    gate, up = x.astype(float) @ w_gate, x.astype(float) @ w_up
    run(x=x, w_gate=w_gate, w_up=w_up).assert_close(out=gate / (1 + np.exp(-gate)) * up)


def draw(rng, m, k, n):
    weights = rng.standard_normal((2, k, n), dtype=np.float32) / np.float32(k**0.5)
    return rng.standard_normal((m, k), dtype=np.float32), *weights


@pytest.mark.speed
def test_at_the_speed_size(run, rng, m, k, n):
    check(run, *draw(rng, m, k, n))
