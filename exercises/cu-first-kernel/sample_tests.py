import numpy as np
import pytest


def check_crop(run, rng, height, width, top, left, below, right):
    image = rng.standard_normal((top + height + below, left + width + right), dtype=np.float32)
    gain = np.float32(rng.uniform(1.5, 3))
    answer = run(image=image, top=top, left=left, gain=gain, height=height, width=width)
    answer.assert_close(out=gain * image[top : top + height, left : left + width])


def test_two_rows_from_the_middle(run):
    image = np.arange(20, dtype=np.float32).reshape(4, 5)
    answer = run(image=image, top=1, left=2, gain=10, height=2, width=3)
    answer.assert_close(out=[[70, 80, 90], [120, 130, 140]])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, height, width):
    check_crop(run, rng, height, width, top=3, left=32, below=5, right=32)
