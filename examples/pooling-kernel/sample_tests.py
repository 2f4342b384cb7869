import numpy as np
import pytest


def check(run, rng, n):
    x = rng.random(n, dtype=np.float32)
    run(x=x).assert_close(out=np.convolve(x, np.ones(3))[:n])


@pytest.mark.parametrize("n", [8])
def test_one_block(run, rng, n):
    check(run, rng, n)
