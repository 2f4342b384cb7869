import numpy as np
import pytest


@pytest.mark.parametrize("n, vocab, dim", [(1, 1, 1), (300, 1, 5), (9, 500, 33), (257, 40, 130)])
def test_any_sizes(run, rng, n, vocab, dim):
    tokens = (vocab * rng.random(n) ** 3).astype(np.int32)
    dy = rng.standard_normal((n, dim), dtype=np.float32)
    dtable = rng.standard_normal((vocab, dim), dtype=np.float32)
    expected = dtable.astype(float)
    np.add.at(expected, tokens, dy)
    run(tokens=tokens, dy=dy, dtable=dtable).assert_close(dtable=expected)
