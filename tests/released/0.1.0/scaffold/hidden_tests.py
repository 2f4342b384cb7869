"""Ordinary pytest. `run` calls the student's solve; draw every input from `rng`."""

import numpy as np
import pytest


# The first test that takes n is run at the speed size too.
@pytest.mark.parametrize("n", [1, 31, 256, 1025, 70_001])
def test_any_length(run, rng, n):
    factor, x = rng.uniform(2, 3), rng.standard_normal(n, dtype=np.float32)
    run(factor=factor, x=x).assert_close(out=factor * x)
