import pytest
from sample_tests import check_gradients


@pytest.mark.parametrize("rows, cols", [(37, 63), (1101, 33), (3, 1000)])
def test_any_shape(run, rng, rows, cols):
    check_gradients(run, rng, rows, cols)
