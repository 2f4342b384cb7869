import numpy as np
import pytest


@pytest.mark.parametrize("rows", [1, 2, 37])
def test_any_rows(run, rng, rows):
    x = rng.standard_normal((rows, 512), dtype=np.float32).view(np.complex64)
    run(x=x).assert_close(out=np.fft.fft(x.astype(complex)))
