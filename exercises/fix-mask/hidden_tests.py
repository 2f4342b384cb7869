import numpy as np
import pytest
from sample_tests import check_rows


@pytest.mark.parametrize("rows, cols", [(5, 3), (7, 129), (2, 1100)])
def test_any_shape(run, rng, rows, cols):
    check_rows(run, rng.uniform(1, 9, (rows, cols)).astype(np.float32))


@pytest.mark.parametrize("scale", [-1, 1e33])
def test_negative_or_huge_prices(run, rng, scale):
    check_rows(run, (scale * rng.uniform(1, 9, (6, 70))).astype(np.float32))
