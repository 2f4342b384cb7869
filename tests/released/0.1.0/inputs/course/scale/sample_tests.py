import numpy as np
import pytest


@pytest.mark.parametrize("factor", [2, -0.5])
def test_a_whole_block(run, factor):
    x = np.arange(256, dtype=np.float32)
    run(factor=factor, x=x).assert_close(out=factor * x)


@pytest.mark.skip(reason="A skipped test counts for nothing.")
def test_skipped(run):
    run(factor=1, x=[1]).assert_close(out=[2])


@pytest.mark.speed
def test_random_numbers(run, rng, n):
    x = rng.standard_normal(n, dtype=np.float32)
    run(factor=2.5, x=x).assert_close(out=2.5 * x)
