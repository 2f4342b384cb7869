import numpy as np
import pytest


@pytest.mark.parametrize("n, step", [(1, 3), (257, 1), (1025, 40), (5001, 2000)])
def test_any_length_and_step(run, rng, n, step):
    grad = rng.standard_normal(n).astype("bfloat16")
    master, mean = rng.standard_normal((2, n), dtype=np.float32)
    square = rng.random(n, dtype=np.float32) + 0.01
    answer = run(grad=grad, rate=0.01, step=step, master=master, mean=mean, square=square)
    mean = 0.9 * mean + 0.1 * grad.astype(float)
    square = 0.99 * square + 0.01 * grad.astype(float) ** 2
    change = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    master = master - 0.01 * change
    answer.assert_close(master=master, mean=mean, square=square, weights=master)
