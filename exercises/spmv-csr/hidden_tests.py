import numpy as np
import pytest


def check(run, rng, lengths):
    rows = len(lengths)
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    columns = rng.integers(0, rows, starts[-1], dtype=np.int32)
    values = rng.random(starts[-1], dtype=np.float32)
    x = rng.random(rows, dtype=np.float32)
    y = np.bincount(np.repeat(np.arange(rows), lengths), values.astype(float) * x[columns], rows)
    run(starts=starts, columns=columns, values=values, x=x).assert_close(y=y)


@pytest.mark.parametrize("rows", [9, 257, 1000])
def test_ragged_rows(run, rng, rows):
    check(run, rng, rng.integers(0, 129, rows))


@pytest.mark.parametrize("lengths", [[1], [0, 0, 33], [2, 3001, 0]], ids=["one", "empty", "long"])
def test_odd_rows(run, rng, lengths):
    check(run, rng, lengths)
