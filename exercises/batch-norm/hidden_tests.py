import numpy as np
import pytest


@pytest.mark.parametrize("rows, cols", [(1, 3), (17, 1), (33, 97), (2049, 33)])
def test_any_shape(run, rng, rows, cols):
    x = rng.standard_normal((rows, cols), dtype=np.float32) + rng.integers(
        -300, 300, cols, np.int16
    )
    gain, bias = rng.random((2, cols), dtype=np.float32) + 0.5
    wide = x.astype(float)
    out = (wide - wide.mean(axis=0)) / np.sqrt(wide.var(axis=0) + 1e-5) * gain + bias
    run(x=x, gain=gain, bias=bias).assert_close(out=out)
