import numpy as np
import pytest


@pytest.mark.parametrize("m, k, n", [(1, 1, 1), (70, 3, 1), (2, 65, 33), (33, 17, 97)])
def test_any_shape(run, rng, m, k, n):
    x, w, dy = (rng.standard_normal(shape, dtype=np.float32) for shape in [(m, k), (k, n), (m, n)])
    wide = dy.astype(float)
    run(x=x, w=w, dy=dy).assert_close(dx=wide @ w.T, dw=x.T @ wide, db=wide.sum(axis=0))
