import numpy as np
import pytest
from sample_tests import check_gates, check_lists, draw_picks


@pytest.mark.part("choose")
@pytest.mark.parametrize("tokens, experts", [(1, 2), (70, 5), (37, 33), (300, 64)])
def test_gates_of_any_shape(run, rng, tokens, experts):
    check_gates(run, rng.standard_normal((tokens, experts), dtype=np.float32))


@pytest.mark.part("choose")
def test_ties_and_scores_too_large_for_exp(run, rng):
    scores = rng.integers(0, 12, (50, 40)) + rng.choice([-200, 200], (50, 1))
    check_gates(run, scores.astype(np.float32))


@pytest.mark.part("group")
@pytest.mark.parametrize("tokens, experts", [(3, 64), (700, 2), (1025, 33), (5000, 64)])
def test_lists_of_any_shape(run, rng, tokens, experts):
    check_lists(run, draw_picks(rng, tokens, experts), experts)
