import pytest
from sample_tests import check_backward, check_forward

SHAPES = pytest.mark.parametrize("rows, cols", [(1, 50), (37, 300)])


@pytest.mark.part("forward")
@SHAPES
def test_forward(run, rng, rows, cols):
    check_forward(run, rng, rows, cols)


@pytest.mark.part("backward")
@SHAPES
def test_backward(run, rng, rows, cols):
    check_backward(run, rng, rows, cols)
