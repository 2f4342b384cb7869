import numpy as np
import pytest


def test_the_matrix_in_the_picture(run):
    matrix = {
        "starts": [0, 2, 2, 5, 6],
        "columns": [0, 2, 0, 1, 3, 2],
        "values": [3, 1, 4, 1, 5, 9],
    }
    run(**matrix, x=[1, 10, 100, 1000]).assert_close(y=[103, 0, 5014, 900])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows):
    lengths = rng.integers(0, 129, rows)
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    columns = rng.integers(0, rows, starts[-1], dtype=np.int32)
    values = rng.random(starts[-1], dtype=np.float32)
    x = rng.random(rows, dtype=np.float32)
    y = np.bincount(np.repeat(np.arange(rows), lengths), values.astype(float) * x[columns], rows)
    run(starts=starts, columns=columns, values=values, x=x).assert_close(y=y)
