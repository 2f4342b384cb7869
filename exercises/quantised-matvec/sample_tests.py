import numpy as np
import pytest


def test_one_weight_that_is_not_zero(run):
    """Code 1 of word 5 is 11, and stands for column 37."""
    packed = np.full((1, 1, 32), 0x88888888, np.uint32)
    packed[0, 0, 5] = 0x888888B8
    answer = run(packed=packed.view(np.int32), scales=[[0.5]], x=np.arange(256, dtype=np.float32))
    answer.assert_close(out=[(11 - 8) * 0.5 * 37])


def check(run, rng, rows, groups):
    packed = rng.integers(-(2**31), 2**31, (rows, groups, 32), dtype=np.int32)
    scales = rng.uniform(0.01, 0.2, (rows, groups)).astype(np.float32)
    x = rng.standard_normal(256 * groups, dtype=np.float32)
    out = np.zeros(rows)
    for j, columns in enumerate(x.astype(float).reshape(groups, 8, 32).swapaxes(0, 1)):
        out += np.einsum("rgw,gw,rg->r", (packed >> 4 * j & 15) - 8, columns, scales)
    run(packed=packed, scales=scales, x=x).assert_close(out=out)


@pytest.mark.speed
def test_at_the_speed_size(run, rng, rows, groups):
    check(run, rng, rows, groups)
