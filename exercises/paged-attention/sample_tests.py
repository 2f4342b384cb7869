import numpy as np
import pytest


def test_equal_scores_give_the_mean(run):
    """The sequence has all 16 slots of page 2, and four of page 0."""
    values = np.float32([10, 99, 5])[:, None, None, None] * np.ones((3, 1, 16, 64), np.float32)
    q = np.zeros((1, 1, 4, 64), np.float32)
    answer = run(q=q, keys=values, values=values, table=[[2, 0, -1]], lengths=[20])
    answer.assert_close(out=np.full(q.shape, 6))


def check(run, q, keys, values, table, lengths):
    out = np.empty(q.shape)
    for sequence, length in enumerate(lengths):
        token = np.arange(length)
        at = table[sequence, token // 16], slice(None), token % 16
        scores = np.einsum("ghd,tgd->ght", q[sequence].astype(float), keys[at]) / 8
        weights = np.exp(scores - scores.max(axis=2, keepdims=True))
        weights /= weights.sum(axis=2, keepdims=True)
        out[sequence] = np.einsum("ght,tgd->ghd", weights, values[at])
    run(q=q, keys=keys, values=values, table=table, lengths=lengths).assert_close(out=out)


def draw(rng, groups, most, lengths):
    """Pages in a random order, with NaN in every slot that no sequence has filled."""
    lengths = np.int32(lengths)
    table = rng.permutation(lengths.size * most).astype(np.int32).reshape(-1, most)
    q = rng.standard_normal((lengths.size, groups, 4, 64), dtype=np.float32)
    keys, values = rng.standard_normal((2, table.size, groups, 16, 64), dtype=np.float32)
    sequence, token = np.nonzero(np.arange(16 * most) >= lengths[:, None])
    empty = table[sequence, token // 16], slice(None), token % 16
    keys[empty] = values[empty] = np.nan
    table[16 * np.arange(most) >= lengths[:, None]] = -1
    return q, keys, values, table, lengths


@pytest.mark.speed
def test_at_the_speed_size(run, rng, sequences, groups, most):
    check(run, *draw(rng, groups, most, np.linspace(16 * most, 8 * most + 1, sequences)))
