import numpy as np
import pytest


def check(run, keys, capacity):
    answer = run(keys=keys, capacity=capacity)
    slots, counts = answer["slots"], answer["counts"]
    used = np.flatnonzero(slots)
    used = used[np.argsort(slots[used])]
    distinct, times = np.unique(keys, return_counts=True)
    assert np.array_equal(slots[used], distinct), "Each key must be in exactly one slot."
    assert np.array_equal(counts[used], times), "A count is not how often its key came."
    assert not counts[slots == 0].any(), "An empty slot has a count."
    home, empty_up_to = distinct % capacity, np.cumsum(np.append(0, np.tile(slots == 0, 2)))
    passed = empty_up_to[home + (used - home) % capacity] - empty_up_to[home]
    assert not passed.any(), "A search from a key's home meets an empty slot before the key."


def check_random(run, rng, n, capacity):
    distinct = rng.integers(1, 2**31, (capacity + 1) // 2, dtype=np.int32)
    check(run, rng.choice(distinct, n), capacity)


def test_two_keys_share_a_home(run):
    check(run, [10, 18, 5, 10], 8)


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n, capacity):
    check_random(run, rng, n, capacity)
