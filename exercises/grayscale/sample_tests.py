import numpy as np
import pytest


def test_red_green_blue_and_white(run):
    image = [[[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 0], [255, 255, 255, 9]]]
    run(image=image).assert_close(out=[[77, 149, 29, 255]])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows, cols):
    image = rng.integers(0, 256, (rows, cols, 4), dtype=np.uint8)
    run(image=image).assert_close(out=(image @ np.int32([77, 150, 29, 0]) + 128) >> 8)
