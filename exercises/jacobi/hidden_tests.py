import numpy as np
import pytest
from sample_tests import settled


@pytest.mark.parametrize("rows, cols", [(1, 1), (70, 2), (17, 65)])
def test_any_shape(run, rng, rows, cols):
    heat = 20 * rng.random((rows, cols), dtype=np.float32)
    run(heat=heat, leak=1).assert_close(out=settled(heat, 1))


@pytest.mark.parametrize("leak, scale", [(0.25, 10), (0.5, -20), (8, 100)])
def test_settles_slowly_or_quickly(run, rng, leak, scale):
    heat = scale * rng.random((24, 40), dtype=np.float32)
    run(heat=heat, leak=leak).assert_close(out=settled(heat, leak))
