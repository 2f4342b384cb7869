import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view


def check(run, x, window, stride, pad):
    padded = np.pad(x, [(0, 0), (pad, pad), (pad, pad)], constant_values=-np.inf)
    windows = sliding_window_view(padded, (window, window), axis=(1, 2))[:, ::stride, ::stride]
    run(x=x, window=window, stride=stride, pad=pad).assert_close(out=windows.max(axis=(3, 4)))


@pytest.mark.parametrize("channels, rows, cols", [(1, 1, 1), (2, 33, 65), (3, 70, 2)])
def test_any_shape(run, rng, channels, rows, cols):
    check(run, rng.standard_normal((channels, rows, cols), dtype=np.float32) - 1, 3, 2, 1)


@pytest.mark.parametrize("window, stride, pad", [(1, 1, 0), (2, 2, 0), (5, 1, 2), (2, 3, 1)])
def test_any_window(run, rng, window, stride, pad):
    check(run, rng.standard_normal((2, 19, 101), dtype=np.float32) - 1, window, stride, pad)
