import numpy as np
import pytest


def test_one_body(run):
    """From the first point, the softened distance is 1.5. The second is at the body's own place."""
    answer = run(points=[[0, 0, 0], [1, 0, -1]], bodies=[[1, 0, -1, 27]])
    answer.assert_close(out=[[8, 0, -8], [0, 0, 0]])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, m, n):
    points = rng.random((m, 3), dtype=np.float32)
    bodies = rng.random((n, 4), dtype=np.float32)
    out = np.zeros((m, 3))
    for *place, mass in bodies:
        to_body = np.float32(place) - points
        out += mass * to_body / ((to_body**2).sum(axis=1, keepdims=True) + 0.25) ** 1.5
    run(points=points, bodies=bodies).assert_close(out=out)
