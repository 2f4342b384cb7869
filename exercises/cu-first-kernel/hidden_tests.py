import pytest
from sample_tests import check_crop


@pytest.mark.parametrize("height, width", [(1, 1), (70, 33), (3, 1100), (1100, 2)])
def test_a_window_inside_the_image(run, rng, height, width):
    check_crop(run, rng, height, width, top=3, left=32, below=5, right=32)


def test_a_window_in_the_last_corner(run, rng):
    check_crop(run, rng, 19, 45, top=7, left=2, below=0, right=0)


def test_the_whole_image(run, rng):
    check_crop(run, rng, 16, 64, top=0, left=0, below=0, right=0)
