import numpy as np
import pytest


@pytest.mark.parametrize("rows, cols", [(1, 1), (1, 7), (70, 3), (32, 32), (101, 97)])
def test_any_shape(run, rng, rows, cols):
    image = rng.integers(1, 256, (rows, cols, 4), dtype=np.uint8)
    run(image=image).assert_close(out=(image @ np.int32([77, 150, 29, 0]) + 128) >> 8)
