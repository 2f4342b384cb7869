import numpy as np
import pytest


@pytest.mark.part("count")
def test_count_four_pixels(run):
    run(image=[1, 0, 255, 1]).assert_close(counts=[1, 2, *[0] * 253, 1])


@pytest.mark.part("count")
@pytest.mark.speed
def test_count_a_dull_image(run, rng, n):
    image = rng.integers(100, 140, n, dtype=np.uint8)
    run(image=image).assert_close(counts=np.bincount(image, minlength=256))


@pytest.mark.part("make_table")
def test_three_dark_pixels_and_a_white_one(run):
    counts = [1, 2, *[0] * 253, 1]
    run(counts=counts).assert_close(table=[63, *[191] * 254, 255])


@pytest.mark.part("remap")
def test_remap_to_the_negative(run):
    run(image=[1, 0, 255, 1], table=np.arange(255, -1, -1)).assert_close(out=[254, 255, 0, 254])


@pytest.mark.part("remap")
@pytest.mark.speed
def test_remap_a_dull_image(run, rng, n):
    image = rng.integers(100, 140, n, dtype=np.uint8)
    table = rng.integers(0, 256, 256, dtype=np.uint8)
    run(image=image, table=table).assert_close(out=table[image])
