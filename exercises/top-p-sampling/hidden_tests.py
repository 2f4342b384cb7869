import numpy as np
import pytest
from sample_tests import check, draw


@pytest.mark.parametrize("rows, vocab", [(40, 3), (9, 33), (4, 513), (3, 1024)])
def test_any_shape(run, rng, rows, vocab):
    check(run, *draw(rng, rows, vocab))


def test_one_token(run):
    check(run, [[1]], [1], [0.5])


def test_ties_and_totals_that_meet_the_marks_exactly(run, rng):
    chances = rng.multinomial(16, np.full(50, 1 / 50), 24) / 16
    check(run, chances, rng.integers(1, 5, 24) / 4, rng.integers(0, 4, 24) / 4)


def test_every_token_is_kept(run, rng):
    chances, _, _ = draw(rng, 4, 64)
    check(run, chances, np.ones(4), np.full(4, 255 / 256))
