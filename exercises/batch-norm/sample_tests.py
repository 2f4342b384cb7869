import numpy as np
import pytest


def test_two_rows_end_one_spread_from_the_mean(run):
    answer = run(x=[[1, 308], [5, 300]], gain=[1, 2], bias=[0, 10])
    answer.assert_close(out=[[-1, 12], [1, 8]])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows, cols):
    x = rng.standard_normal((rows, cols), dtype=np.float32) + rng.integers(
        -300, 300, cols, np.int16
    )
    gain, bias = rng.random((2, cols), dtype=np.float32) + 0.5
    wide = x.astype(float)
    out = (wide - wide.mean(axis=0)) / np.sqrt(wide.var(axis=0) + 1e-5) * gain + bias
    run(x=x, gain=gain, bias=bias).assert_close(out=out)
