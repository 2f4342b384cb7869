import numpy as np


def check(run, picture):
    def sums(values):
        padded = np.pad(values.astype(int), 1)
        return np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).sum(axis=(2, 3))

    mean = sums(picture) / sums(np.ones_like(picture))
    run(picture=picture).assert_close(blurred=mean)


def test_noise(run, rng):
    check(run, rng.integers(0, 256, (64, 64), dtype=np.uint8))
