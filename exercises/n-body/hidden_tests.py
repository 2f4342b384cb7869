import numpy as np
import pytest


@pytest.mark.parametrize("m, n", [(1, 1), (3, 513), (129, 128), (1025, 131)])
def test_any_sizes(run, rng, m, n):
    points = rng.random((m, 3), dtype=np.float32)
    bodies = rng.random((n, 4), dtype=np.float32)
    out = np.zeros((m, 3))
    for *place, mass in bodies:
        to_body = np.float32(place) - points
        out += mass * to_body / ((to_body**2).sum(axis=1, keepdims=True) + 0.25) ** 1.5
    run(points=points, bodies=bodies).assert_close(out=out)
