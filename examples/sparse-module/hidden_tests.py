import pytest
from sample_tests import check_hops, check_nonzeros, check_spmv


@pytest.mark.part("nonzeros")
@pytest.mark.parametrize("n", [1, 256, 5000])
def test_nonzeros(run, rng, n):
    check_nonzeros(run, rng, n)


@pytest.mark.part("spmv")
@pytest.mark.parametrize("rows", [1, 33, 1000])
def test_spmv(run, rng, rows):
    check_spmv(run, rng, rows)


@pytest.mark.part("hops")
@pytest.mark.parametrize("rows", [300, 1000, 3000])
def test_hops(run, rng, rows):
    check_hops(run, rng, rows)
