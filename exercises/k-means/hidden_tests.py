import numpy as np
import pytest


@pytest.mark.parametrize("n, k", [(1, 1), (5, 64), (257, 1), (3001, 33), (40_001, 7)])
def test_any_sizes(run, rng, n, k):
    points = rng.integers(0, 256, (n, 2)).astype(np.float32)
    centres = rng.integers(0, 256, (k, 2)).astype(np.float32)
    labels = np.argmin([((points - centre) ** 2).sum(axis=1) for centre in centres], axis=0)
    moved = centres.astype(float)
    for label in np.unique(labels):
        moved[label] = points[labels == label].mean(axis=0, dtype=float)
    run(points=points, centres=centres).assert_close(labels=labels, moved=moved)
