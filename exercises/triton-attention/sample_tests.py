import numpy as np
import pytest


def draw(rng, heads, queries, keys):
    return (rng.standard_normal((heads, count, 64)) for count in (queries, keys, keys))


def check_attention(run, q, k, v):
    q, k, v = (each.astype(np.float16) for each in (q, k, v))
    scores = q.astype(np.float32) @ k.astype(np.float32).transpose(0, 2, 1) / 8
    weights = np.exp(scores - scores.max(axis=2, keepdims=True))
    weights /= weights.sum(axis=2, keepdims=True)
    run(q=q, k=k, v=v).assert_close(out=weights @ v.astype(np.float32))


def test_three_queries_and_five_keys(run, rng):
    check_attention(run, *draw(rng, 1, 3, 5))


@pytest.mark.speed
def test_at_the_speed_size(run, rng, heads, queries, keys):
    check_attention(run, *draw(rng, heads, queries, keys))
