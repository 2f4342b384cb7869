import numpy as np
import pytest


@pytest.mark.part("choose")
def test_a_tie_goes_to_the_lower_expert(run):
    answer = run(scores=[[1, 5, 5, 5], [0, -9, -9, np.log(3)]])
    answer.assert_close(picks=[[1, 2], [3, 0]], gates=[[0.5, 0.5], [0.75, 0.25]])


@pytest.mark.part("group")
def test_the_picture(run):
    check_lists(run, np.int32([[2, 0], [0, 1], [0, 2], [2, 0]]), 3)


def check_gates(run, scores):
    picks = np.argsort(-scores, kind="stable")[:, :2]
    best = np.take_along_axis(scores, picks, axis=1).astype(float)
    weights = np.exp(best - best[:, :1])
    run(scores=scores).assert_close(picks=picks, gates=weights / weights.sum(axis=1)[:, None])


def check_lists(run, picks, experts):
    counts = np.bincount(picks.ravel(), minlength=experts)
    answer = run(picks=picks, experts=experts)
    answer.assert_equal(starts=np.cumsum([0, *counts]))
    for expert, found in enumerate(np.split(answer["lists"], np.cumsum(counts)[:-1])):
        wanted = np.nonzero(picks == expert)[0]
        assert np.array_equal(np.sort(found), wanted), (
            f"The list of expert {expert} should hold the tokens {wanted[:8]}, but holds "
            f"{np.sort(found)[:8]} (the lowest 8 at most)."
        )


def draw_picks(rng, tokens, experts):
    """Two different experts for each token. The lower ones are more popular."""
    first = (experts * rng.random(tokens) ** 3).astype(np.int32)
    second = (first + rng.integers(1, experts, tokens, dtype=np.int32)) % experts
    return np.stack([first, second], axis=1)


@pytest.mark.part("choose")
@pytest.mark.speed
def test_gates_at_the_speed_size(run, rng, tokens, experts):
    check_gates(run, rng.standard_normal((tokens, experts), dtype=np.float32))


@pytest.mark.part("group")
@pytest.mark.speed
def test_lists_at_the_speed_size(run, rng, tokens, experts):
    check_lists(run, draw_picks(rng, tokens, experts), experts)
