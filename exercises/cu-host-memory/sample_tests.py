import numpy as np
import pytest

SUCCESS, OUT_OF_MEMORY = 0, 2
DEVICE_BYTES = 2**20


def check_blend(run, rng, n, free_bytes=DEVICE_BYTES):
    a, b = rng.standard_normal((2, n), dtype=np.float32)
    weight = np.float32(rng.uniform(0.1, 0.4))
    answer = run(a=a, b=b, weight=weight, taken=DEVICE_BYTES - free_bytes)
    may_not_fit = free_bytes < DEVICE_BYTES
    if not (may_not_fit and answer["status"][0] == OUT_OF_MEMORY):
        answer.assert_equal(status=[SUCCESS])
        answer.assert_close(out=a + weight * (b.astype(np.float64) - a))
    held = answer.ledger.counters["held_device_bytes"]
    assert held == 0, f"{held:,.0f} bytes of device memory were never freed."


def test_a_quarter_of_the_way(run):
    answer = run(a=[0, 4, 8], b=[4, 4, 0], weight=0.25, taken=0)
    answer.assert_close(out=[1, 4, 6], status=[SUCCESS])


def test_the_second_allocation_fails(run, rng):
    check_blend(run, rng, 5000, free_bytes=30_000)


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n):
    check_blend(run, rng, n)
