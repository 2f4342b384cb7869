import numpy as np
import pytest


@pytest.mark.parametrize("rows, cols", [(1, 1), (1, 70), (70, 2), (32, 32), (49, 97)])
def test_any_shape(run, rng, rows, cols):
    image = rng.random((rows, cols), dtype=np.float32)
    weights = rng.random(13, dtype=np.float32) / 6
    padded = np.pad(image.astype(float), 6)
    across = sum(weight * padded[:, j : j + cols] for j, weight in enumerate(weights))
    out = sum(weight * across[i : i + rows] for i, weight in enumerate(weights))
    run(image=image, weights=weights).assert_close(out=out)
