import pytest
from sample_tests import check


@pytest.mark.parametrize("n", [16, 33, 97])
def test_any_size(run, rng, n):
    check(run, rng, n, 0.2)


def test_few_edges_make_long_paths_or_none(run, rng):
    check(run, rng, 70, 0.025)


def test_one_vertex(run):
    run(dist=[[0]]).assert_equal(dist=[[0]])
