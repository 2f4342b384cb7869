"""Some bundled solutions through the public API. `verify` holds all of them to their verdicts."""

import warpgrade
from warpgrade.exercise.catalogue import bundled_exercise
from warpgrade.result import evidence_of


def graded(name, solution):
    path = bundled_exercise(name).solutions / f"{solution}.py"
    return warpgrade.grade(name, path, device="virtual", sandbox="local", seed=1)


def test_a_missing_guard_is_named_with_its_line():
    result = graded("vector-add", "wrong_no_guard")
    first = result.findings[0]
    assert (first.kind, first.file, result.speed) == ("out-of-bounds", "wrong_no_guard.py", None)
    assert "<- here" in evidence_of(result).sources[first.file].split("\n")[first.line - 1]


def test_cuda_cpp_gets_full_marks():
    assert graded("transpose", "good_cuda_cpp").score == 100


def test_a_naive_transpose_loses_speed_points_even_when_it_keeps_up():
    result = graded("transpose", "slow_naive_small_blocks")
    assert result.speed.ratio <= result.speed.next_tier.within
    assert result.speed.next_tier.needs_budgets
    assert [(part.name, part.score) for part in result.parts][-1] == ("speed", 15)
