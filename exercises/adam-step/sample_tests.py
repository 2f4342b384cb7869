import numpy as np
import pytest


def test_the_first_step_is_as_long_as_the_rate(run):
    answer = run(grad=[2, -10], rate=0.25, step=1, master=[1, 1], mean=[0, 0], square=[0, 0])
    moved = [0.75, 1.25]
    answer.assert_close(master=moved, mean=[0.2, -1], square=[0.04, 1], weights=moved)


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n):
    step = 20
    grad = rng.standard_normal(n).astype("bfloat16")
    master, mean = rng.standard_normal((2, n), dtype=np.float32)
    square = rng.random(n, dtype=np.float32) + 0.01
    answer = run(grad=grad, rate=0.01, step=step, master=master, mean=mean, square=square)
    mean = 0.9 * mean + 0.1 * grad.astype(float)
    square = 0.99 * square + 0.01 * grad.astype(float) ** 2
    change = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    master = master - 0.01 * change
    answer.assert_close(master=master, mean=mean, square=square, weights=master)
