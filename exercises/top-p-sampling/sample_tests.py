import numpy as np
import pytest


def test_the_picture_with_three_draws(run):
    chances = np.float32([[4, 2, 1, 6, 3]] * 3) / 16
    answer = run(chances=chances, top_p=[0.75] * 3, draws=[0, 0.5, 255 / 256])
    answer.assert_equal(tokens=[3, 0, 4])


def check(run, chances, top_p, draws):
    chances, top_p, draws = np.float32(chances), np.float32(top_p), np.float32(draws)
    order = np.argsort(-chances, kind="stable")
    totals = np.cumsum(np.take_along_axis(chances, order, axis=1), axis=1)
    row = np.arange(len(chances))
    mass = totals[row, np.argmax(totals >= top_p[:, None], axis=1)]
    tokens = order[row, np.argmax(totals > (draws * mass)[:, None], axis=1)]
    run(chances=chances, top_p=top_p, draws=draws).assert_equal(tokens=tokens)


def draw(rng, rows, vocab):
    chances = rng.multinomial(65536, rng.dirichlet(np.full(vocab, 0.3), rows)) / 65536
    return chances, rng.uniform(0.5, 1, rows), rng.integers(0, 256, rows) / 256


@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows, vocab):
    check(run, *draw(rng, rows, vocab))
