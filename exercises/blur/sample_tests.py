import numpy as np
import pytest


def test_one_bright_pixel(run):
    """It meets the middle three weights from last to first, along both axes."""
    image = [[0, 0, 0], [0, 1, 0], [0, 0, 0]]
    answer = run(image=image, weights=[0, 0, 0, 0, 0, 1, 2, 3, 0, 0, 0, 0, 0])
    answer.assert_close(out=[[9, 6, 3], [6, 4, 2], [3, 2, 1]])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows, cols):
    image = rng.random((rows, cols), dtype=np.float32)
    weights = rng.random(13, dtype=np.float32) / 6
    padded = np.pad(image.astype(float), 6)
    across = sum(weight * padded[:, j : j + cols] for j, weight in enumerate(weights))
    out = sum(weight * across[i : i + rows] for i, weight in enumerate(weights))
    run(image=image, weights=weights).assert_close(out=out)
