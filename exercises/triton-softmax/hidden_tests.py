import numpy as np
import pytest
from sample_tests import check_softmax


@pytest.mark.parametrize("rows, cols", [(1, 3), (70, 33), (3, 2047)])
def test_any_shape(run, rng, rows, cols):
    check_softmax(run, rng, rng.standard_normal((rows, cols), dtype=np.float32))


def test_rows_far_above_and_far_below_zero(run, rng):
    x = rng.standard_normal((9, 50), dtype=np.float32)
    x[::2] += 200
    x[1::2] -= 200
    check_softmax(run, rng, x)


def test_one_score_towers_over_its_row(run, rng):
    x = rng.standard_normal((50, 50), dtype=np.float32)
    check_softmax(run, rng, x + 1000 * np.eye(50, dtype=np.float32))
