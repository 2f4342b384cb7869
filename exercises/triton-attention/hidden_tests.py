import numpy as np
import pytest
from sample_tests import check_attention, draw


@pytest.mark.parametrize("heads, queries, keys", [(3, 133, 70), (1, 5, 1101)])
def test_any_shape(run, rng, heads, queries, keys):
    check_attention(run, *draw(rng, heads, queries, keys))


def test_the_peak_rises_from_tile_to_tile(run, rng):
    q, k, v = draw(rng, 1, 9, 300)
    q[..., 0], k[..., 0] = 16, np.linspace(0, 60, 300)
    check_attention(run, q, k, v)


def test_every_score_is_far_below_zero(run, rng):
    q, k, v = draw(rng, 2, 9, 70)
    q[..., 0], k[..., 0] = 32, -32
    check_attention(run, q, k, v)
