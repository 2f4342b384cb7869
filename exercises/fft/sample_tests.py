import numpy as np
import pytest


def test_a_wave_has_one_frequency(run):
    wave = np.exp(2j * np.pi * 3 * np.arange(256) / 256)
    run(x=[wave]).assert_close(out=[256 * (np.arange(256) == 3)])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows):
    x = rng.standard_normal((rows, 512), dtype=np.float32).view(np.complex64)
    run(x=x).assert_close(out=np.fft.fft(x.astype(complex)))
