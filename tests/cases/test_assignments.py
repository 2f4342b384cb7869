"""Exercises as instructors first wrote them, each with something that was graded unsoundly."""

from pathlib import Path

import pytest

import warpgrade
from warpgrade.authoring.verify.checks import verify_exercise
from warpgrade.authoring.verify.verification import Options, describe

FOLDER = Path(__file__).parent / "assignments"
SEARCH_ON_HOST = """
import numpy as np
from numba import cuda

@cuda.jit
def nothing():
    pass

def solve(edges, dist):
    nothing[1, 1]()
    edges, found, front = edges.copy_to_host(), np.full(dist.size, -1, np.int32), np.array([0])
    while front.size:
        found[front] = found.max() + 1
        near = np.unique(edges[front])
        front = near[found[near] < 0]
    dist.copy_to_device(found)
"""


def grade(exercise, solution, seed=1):
    path = FOLDER / exercise / "solutions" / solution
    return warpgrade.grade(FOLDER / exercise, path, device="virtual", sandbox="local", seed=seed)


def errors(result):
    return [finding.kind for finding in result.findings if finding.severity == "error"]


@pytest.mark.parametrize(
    "exercise, solution",
    [("ragged-untimed", "wrong_host.py"), ("returned-array", "wrong_numpy.py")],
)
def test_numpy_beside_an_empty_kernel_breaks_a_rule(exercise, solution):
    result = grade(exercise, solution)
    assert (result.score, errors(result), result.checks_skipped) == (0, ["rule"], ())


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 8))]
)
def test_a_loop_that_runs_until_a_flag_clears_gets_full_marks(seed):
    result = grade("convergence-loop", "reference.py", seed)
    assert (result.status, result.checks_skipped) == ("passed", ())


def test_the_same_search_on_the_host_breaks_a_rule(tmp_path):
    (path := tmp_path / "mine.py").write_text(SEARCH_ON_HOST)
    result = grade("convergence-loop", path)
    assert (result.score, errors(result), result.findings[0].line) == (0, ["rule"], 11)


def test_both_marked_tests_are_timed():
    result = grade("two-timed-tests", "slow_backward.py")
    assert [(speed.title, speed.score) for speed in result.speeds] == [
        ("forward", 10),
        ("backward", 0),
    ]
    assert (result.score, result.speed) == (90, result.speeds[1])


@pytest.mark.slow
@pytest.mark.parametrize("exercise", sorted(path.name for path in FOLDER.iterdir()))
def test_verify_judges_each_solution(exercise):
    verification = verify_exercise(FOLDER / exercise, Options(mutants=0))
    said = describe(verification)
    assert not verification.has("failure", "broken", "fault"), said
    assert "refuse an answer that is computed on the host" in said
    assert "cannot be fully replayed" not in said
    for solution in (FOLDER / exercise / "solutions").glob("*.py"):
        assert f"ok       {solution.name} gets" in said
