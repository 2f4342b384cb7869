import numpy as np
import pytest
from sample_tests import check, draw


@pytest.mark.parametrize("sequences, groups, most", [(1, 1, 1), (5, 3, 4), (2, 1, 19)])
def test_any_shape(run, rng, sequences, groups, most):
    check(run, *draw(rng, groups, most, np.linspace(16 * most, 8 * most + 1, sequences)))


def test_short_sequences(run, rng):
    check(run, *draw(rng, 2, 3, [1, 2, 15, 16, 17]))


def test_a_shared_page(run, rng):
    q, keys, values, table, lengths = draw(rng, 2, 3, [40, 20, 33])
    table[:, 0] = table[0, 0]
    check(run, q, keys, values, table, lengths)


def test_scores_too_large_for_exp(run, rng):
    q, keys, values, table, lengths = draw(rng, 1, 3, [37, 48])
    q[..., 0], keys[..., 0] = [30, -30, 30, -30], 32
    check(run, q, keys, values, table, lengths)
