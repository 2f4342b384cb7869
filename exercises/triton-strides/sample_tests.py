import numpy as np
import pytest


def check_view(run, rng, rows, cols, row_stride, col_stride):
    places = np.arange(rows)[:, None] * row_stride + np.arange(cols) * col_stride
    storage = rng.standard_normal(places.max() + 1, dtype=np.float32)
    answer = run(
        storage=storage, row_stride=row_stride, col_stride=col_stride, rows=rows, cols=cols
    )
    answer.assert_close(out=storage[places] ** 2)


def test_a_small_transposed_view(run):
    answer = run(storage=[1, 2, 3, 4, 5, 6], row_stride=1, col_stride=3, rows=3, cols=2)
    answer.assert_close(out=[[1, 16], [4, 25], [9, 36]])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows, cols):
    check_view(run, rng, rows, cols, row_stride=1, col_stride=rows + 16)
