import numpy as np
import pytest
from sample_tests import check_unit_length


@pytest.mark.parametrize("n", [1, 33, 1000, 70_001])
def test_any_length(run, rng, n):
    check_unit_length(run, rng.standard_normal(n, dtype=np.float32))
