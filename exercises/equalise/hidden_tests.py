import numpy as np
import pytest


@pytest.mark.part("count")
@pytest.mark.parametrize("n", [1, 257, 40_001])
def test_count(run, rng, n):
    image = rng.integers(0, 256, n, dtype=np.uint8)
    run(image=image).assert_close(counts=np.bincount(image, minlength=256))


@pytest.mark.part("make_table")
@pytest.mark.parametrize("most", [3, 1000, 8_000_000])
def test_make_table(run, rng, most):
    counts = rng.integers(0, most, 256, dtype=np.int32)
    up_to = np.cumsum(counts, dtype=np.int64)
    run(counts=counts).assert_close(table=255 * up_to // up_to[-1])


@pytest.mark.part("remap")
@pytest.mark.parametrize("n", [1, 257, 40_001])
def test_remap(run, rng, n):
    image = rng.integers(0, 256, n, dtype=np.uint8)
    table = rng.integers(1, 256, 256, dtype=np.uint8)
    run(image=image, table=table).assert_close(out=table[image])
