import numpy as np
import pytest


@pytest.mark.parametrize("n", [256, 1025])
def test_any_length(run, rng, n):
    factor, x = rng.uniform(2, 3), rng.standard_normal(n, dtype=np.float32)
    run(factor=factor, x=x).assert_close(out=factor * x)
