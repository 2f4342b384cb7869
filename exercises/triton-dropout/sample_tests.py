import numpy as np
import pytest


def kept(run, rng, n, p, seed):
    """Which elements survive, once their values are checked."""
    x = (rng.uniform(1, 2, n) * rng.choice([-1, 1], n)).astype(np.float32)
    answer = run(x=x, p=p, seed=seed)
    keep = answer["out"] != 0
    answer.assert_close(out=np.where(keep, x / (1 - p), 0))
    return keep


def assert_share(events, expected, what):
    # Chance strays by over six standard deviations about twice in a billion tries.
    margin = 6 * np.sqrt(expected * (1 - expected) / events.size)
    share = events.mean()
    assert abs(share - expected) <= margin, (
        f"{share:.1%} of {what}, but about {expected:.0%} should."
    )


def test_nothing_is_dropped_when_p_is_zero(run):
    run(x=[1, -2, 3], p=0, seed=7).assert_close(out=[1, -2, 3])


def test_a_quarter_is_dropped(run, rng):
    assert_share(~kept(run, rng, 5001, 0.25, seed=7), 0.25, "the elements become zero")


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n):
    assert_share(~kept(run, rng, n, 0.1, seed=7), 0.1, "the elements become zero")
