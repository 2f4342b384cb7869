import pytest
from sample_tests import EXPANDED_GRADIENT, USED_TWICE, check_backward, check_forward

SHAPES = pytest.mark.parametrize("channels, length", [(37, 50), (3, 2501)])


@pytest.mark.part("forward")
@SHAPES
def test_values_for_any_shape(run, rng, channels, length):
    check_forward(run, rng, channels, length)


@pytest.mark.part("backward")
@SHAPES
def test_gradients_for_any_shape(run, rng, channels, length):
    check_backward(run, rng, channels, length)


@pytest.mark.part("backward")
def test_a_gradient_that_is_not_contiguous(run, rng):
    check_backward(run, rng, 5, 50, EXPANDED_GRADIENT)


@pytest.mark.part("backward")
def test_two_layers_use_the_function(run, rng):
    check_backward(run, rng, 5, 50, USED_TWICE)
