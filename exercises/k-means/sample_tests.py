import numpy as np
import pytest


def test_a_tie_and_a_centre_with_no_point(run):
    answer = run(points=[[0, 1], [2, 0], [5, 2]], centres=[[0, 0], [4, 0], [90, 90]])
    answer.assert_close(labels=[0, 0, 1], moved=[[1, 0.5], [5, 2], [90, 90]])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n, k):
    points = rng.integers(0, 256, (n, 2)).astype(np.float32)
    centres = rng.integers(0, 256, (k, 2)).astype(np.float32)
    labels = np.argmin([((points - centre) ** 2).sum(axis=1) for centre in centres], axis=0)
    moved = centres.astype(float)
    for label in np.unique(labels):
        moved[label] = points[labels == label].mean(axis=0, dtype=float)
    run(points=points, centres=centres).assert_close(labels=labels, moved=moved)
