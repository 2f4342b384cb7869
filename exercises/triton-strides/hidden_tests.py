import pytest
from sample_tests import check_view


@pytest.mark.parametrize("rows, cols", [(70, 133), (133, 5)])
def test_a_transposed_slice(run, rng, rows, cols):
    check_view(run, rng, rows, cols, row_stride=1, col_stride=rows + 16)


def test_every_third_column_of_a_wider_matrix(run, rng):
    check_view(run, rng, 37, 70, row_stride=250, col_stride=3)


def test_one_row_expanded_to_many(run, rng):
    check_view(run, rng, 37, 70, row_stride=0, col_stride=1)
