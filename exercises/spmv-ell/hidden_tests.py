import pytest
from sample_tests import check_multiply, check_pack

SIZES = [(1, 2), (257, 1), (33, 40), (3001, 7)]


@pytest.mark.part("pack")
@pytest.mark.parametrize("rows, width", SIZES)
def test_pack(run, rng, rows, width):
    check_pack(run, rng, rows, width)


@pytest.mark.part("multiply")
@pytest.mark.parametrize("rows, width", SIZES)
def test_multiply(run, rng, rows, width):
    check_multiply(run, rng, rows, width)
