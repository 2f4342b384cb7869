import pytest
from sample_tests import check_chain


@pytest.mark.parametrize("rows, cols", [(70, 33), (3, 2047)])
def test_any_shape(run, rng, rows, cols):
    check_chain(run, rng, rows, cols)


def test_small_values_have_a_small_peak(run, rng):
    check_chain(run, rng, 9, 50, size=0.01)


def test_gates_that_are_wide_open_or_shut(run, rng):
    check_chain(run, rng, 21, 50, gate_size=200)
