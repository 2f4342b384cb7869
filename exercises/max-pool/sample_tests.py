import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view


def test_padding_is_not_zero(run):
    answer = run(x=[[[-3, -1, -4, -2, -5, 9]]], window=3, stride=2, pad=1)
    answer.assert_close(out=[[[-1, -1, 9]]])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, channels, rows, cols):
    x = rng.standard_normal((channels, rows, cols), dtype=np.float32)
    window, stride, pad = 3, 2, 1
    padded = np.pad(x, [(0, 0), (pad, pad), (pad, pad)], constant_values=-np.inf)
    windows = sliding_window_view(padded, (window, window), axis=(1, 2))[:, ::stride, ::stride]
    run(x=x, window=window, stride=stride, pad=pad).assert_close(out=windows.max(axis=(3, 4)))
