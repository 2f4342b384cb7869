import numpy as np
import pytest

ELL = {
    "ell_columns": [[0, 0, 0, 2], [2, 0, 1, 0], [0, 0, 3, 0]],
    "ell_values": [[3, 0, 4, 9], [1, 0, 1, 0], [0, 0, 5, 0]],
}


def check_pack(run, rng, rows, width):
    lengths = rng.integers(1, width + 1, rows)
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    columns = rng.integers(0, rows, starts[-1], dtype=np.int32)
    values = rng.random(starts[-1], dtype=np.float32)
    is_entry = np.arange(width) < lengths[:, None]
    ell_columns, ell_values = np.zeros((2, rows, width))
    ell_columns[is_entry], ell_values[is_entry] = columns, values
    answer = run(starts=starts, columns=columns, values=values, width=width)
    answer.assert_equal(ell_columns=ell_columns.T, ell_values=ell_values.T)


def check_multiply(run, rng, rows, width):
    """As in a mesh, the rows have their entries at the same distances from the diagonal."""
    ell_columns = (np.arange(rows) + rng.integers(0, rows, (width, 1))) % rows
    ell_values = rng.random((width, rows), dtype=np.float32)
    ell_values[-1, ::3] = 0
    ell_columns[-1, ::3] = 0
    x = rng.random(rows, dtype=np.float32)
    y = (ell_values.astype(float) * x[ell_columns]).sum(axis=0)
    run(ell_columns=ell_columns, ell_values=ell_values, x=x).assert_close(y=y)


@pytest.mark.part("pack")
def test_pack_the_matrix_in_the_picture(run):
    matrix = {
        "starts": [0, 2, 2, 5, 6],
        "columns": [0, 2, 0, 1, 3, 2],
        "values": [3, 1, 4, 1, 5, 9],
    }
    run(**matrix, width=3).assert_equal(**ELL)


@pytest.mark.part("multiply")
def test_multiply_the_matrix_in_the_picture(run):
    run(**ELL, x=[1, 10, 100, 1000]).assert_close(y=[103, 0, 5014, 900])


@pytest.mark.part("multiply")
@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows, width):
    check_multiply(run, rng, rows, width)
