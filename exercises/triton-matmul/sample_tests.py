import numpy as np
import pytest


def check_product(run, rng, m, k, n):
    a = rng.standard_normal((m, k)).astype(np.float16)
    b = rng.standard_normal((k, n)).astype(np.float16)
    answer = run(a=a, b=b)
    answer.assert_close(out=a.astype(np.float64) @ b.astype(np.float64))
    return answer


def test_two_by_two(run):
    run(a=[[1, 2], [3, 4]], b=[[5, 6], [7, 8]]).assert_close(out=[[19, 22], [43, 50]])


@pytest.mark.speed
def test_at_the_speed_size(run, rng, m, k, n):
    check_product(run, rng, m, k, n)
