import numpy as np
import pytest


def test_the_identity(run):
    b = (np.arange(128 * 128).reshape(128, 128) % 251).astype(np.float16)
    run(a=np.eye(128, dtype=np.float16), b=b).assert_equal(out=b)


def check(run, rng, m, k, n, low=-1, high=1):
    a = rng.uniform(low, high, (m, k)).astype(np.float16)
    b = rng.uniform(low, high, (k, n)).astype(np.float16)
    run(a=a, b=b).assert_close(out=a.astype(float) @ b.astype(float))


@pytest.mark.speed
def test_at_the_speed_size(run, rng, m, k, n):
    check(run, rng, m, k, n)
