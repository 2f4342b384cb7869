import numpy as np
import pytest


def check_chain(run, rng, rows, cols, size=1.0, gate_size=1.0):
    x, skip = size * rng.standard_normal((2, rows, cols), dtype=np.float32)
    bias = size * rng.standard_normal(cols, dtype=np.float32)
    gate = gate_size * rng.standard_normal(rows, dtype=np.float32)
    h = x.astype(np.float64) + bias
    share = (1 + np.tanh(gate.astype(np.float64)[:, None] / 2)) / 2
    y = skip + share * (np.where(h > 0, h, 0.1 * h) - skip)
    run(x=x, bias=bias, gate=gate, skip=skip).assert_close(y=y, peak=np.abs(y).max(axis=1))


def test_a_gate_that_is_half_open(run):
    answer = run(x=[[1, -11, 3]], bias=[1, 1, 1], gate=[0], skip=[[0, -7, 2]])
    answer.assert_close(y=[[1, -4, 3]], peak=[4])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows, cols):
    check_chain(run, rng, rows, cols)
