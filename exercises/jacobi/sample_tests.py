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


def test_two_cells(run):
    """5 is (24 + 1) / 5, and 1 is (0 + 5) / 5."""
    run(heat=[[24, 0]], leak=1).assert_close(out=[[5, 1]])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows, cols):
    heat = 20 * rng.random((rows, cols), dtype=np.float32)
    run(heat=heat, leak=1).assert_close(out=settled(heat, 1))
