import numpy as np
import pytest


def test_a_token_comes_twice(run):
    answer = run(tokens=[2, 0, 2], dy=[[1, 2], [3, 4], [5, 6]], dtable=[[10, 10]] * 3)
    answer.assert_close(dtable=[[13, 14], [10, 10], [16, 18]])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n, vocab, dim):
    tokens = (vocab * rng.random(n) ** 3).astype(np.int32)
    dy = rng.standard_normal((n, dim), dtype=np.float32)
    dtable = rng.standard_normal((vocab, dim), dtype=np.float32)
    expected = dtable.astype(float)
    np.add.at(expected, tokens, dy)
    run(tokens=tokens, dy=dy, dtable=dtable).assert_close(dtable=expected)
