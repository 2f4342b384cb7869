import numpy as np
import pytest


def sparse_rows(rng, rows, longest):
    """Lengths are drawn apart from the columns, so a replay can keep the shapes."""
    lengths = rng.integers(0, longest + 1, rows)
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    return starts, rng.integers(0, rows, starts[-1], dtype=np.int32)


def check_nonzeros(run, rng, n):
    x = rng.standard_normal(n, dtype=np.float32).clip(min=0)
    returned = run(x=x).returned
    assert isinstance(returned, list) and len(returned) == 2, "Return (places, values)."
    places, values = map(np.asarray, returned)
    assert np.array_equal(np.sort(places), np.flatnonzero(x)), "These are not the nonzeros."
    assert np.array_equal(values, x[places.astype(int)]), "A value does not go with its index."


def check_spmv(run, rng, rows):
    starts, cols = sparse_rows(rng, rows, 128)
    values, x = rng.random(cols.size, dtype=np.float32), rng.random(rows, dtype=np.float32)
    row_of = np.repeat(np.arange(rows), np.diff(starts))
    y = np.bincount(row_of, values.astype(float) * x[cols], rows)
    run(starts=starts, cols=cols, values=values, x=x).assert_close(y=y)


def check_hops(run, rng, rows):
    starts, cols = sparse_rows(rng, rows, 6)
    dist, front = np.full(rows, -1), [0]
    for level in range(rows):
        dist[front] = level
        reached = {node for at in front for node in cols[starts[at] : starts[at + 1]]}
        if not (front := [node for node in reached if dist[node] < 0]):
            break
    run(starts=starts, cols=cols).assert_equal(dist=dist)


@pytest.mark.part("nonzeros")
def test_nonzeros(run, rng):
    check_nonzeros(run, rng, 100)


@pytest.mark.part("spmv")
@pytest.mark.parametrize("rows", [20])
def test_spmv(run, rng, rows):
    check_spmv(run, rng, rows)


@pytest.mark.part("hops")
def test_hops(run, rng):
    check_hops(run, rng, 30)
