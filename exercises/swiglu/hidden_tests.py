import numpy as np
import pytest
from sample_tests import check, draw


@pytest.mark.parametrize("m, k, n", [(1, 1, 1), (1, 100, 70), (70, 5, 3), (33, 47, 65)])
def test_any_shape(run, rng, m, k, n):
    check(run, *draw(rng, m, k, n))


def test_gates_far_from_zero(run, rng):
    x, w_gate, w_up = 1 + rng.random((3, 8, 8), dtype=np.float32)
    check(run, x, w_gate * np.float32([10, -10] * 4), w_up)
