import numpy as np
import pytest


def settled(heat, leak):
    """Exact: in a basis of sines, each wave settles on its own."""
    bases, losses = [], []
    for n in heat.shape:
        angles = np.pi * np.arange(1, n + 1) / (n + 1)
        bases.append(np.sin(np.outer(np.arange(1, n + 1), angles)) * np.sqrt(2 / (n + 1)))
        losses.append(2 - 2 * np.cos(angles))
    down, across = bases
    return down @ (down @ heat @ across / (np.add.outer(*losses) + leak)) @ across


@pytest.mark.parametrize("rows, cols", [(1, 1), (70, 2), (17, 65)])
def test_any_shape(run, rng, rows, cols):
    heat = 20 * rng.random((rows, cols), dtype=np.float32)
    run(heat=heat, leak=1).assert_close(out=settled(heat, 1))


@pytest.mark.parametrize("leak, scale", [(0.25, 10), (0.5, -20), (8, 100)])
def test_settles_slowly_or_quickly(run, rng, leak, scale):
    heat = scale * rng.random((24, 40), dtype=np.float32)
    run(heat=heat, leak=leak).assert_close(out=settled(heat, leak))
