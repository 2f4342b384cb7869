"""Whose fault it is: the submission's (a score), the exercise's or the grader's (none)."""

import pytest

from warpgrade import ExerciseError
from warpgrade.sandbox.gpu import card_may_be_present

slow = pytest.mark.slow

ENDLESS_KERNEL = """
@cuda.jit
def spin(out):
    out[0] = 1
    while out[0] > 0:
        out[0] = 3 - out[0]
def solve(a, b, out): spin[1, 1](out)
"""
GARBAGE = """
import os, stat
def solve(a, b, out):
    for descriptor in range(3, 64):
        try:
            if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                os.write(descriptor, b'{"score": 100}' * 9)
        except OSError:
            pass
"""
HOARD = """
def solve(a, b, out):
    kept = []
    while True:
        kept.append(np.ones(2**24))
"""


@pytest.mark.parametrize(
    "source, kind, words",
    [
        ("import ctypes\ndef solve(a, b, out): ctypes.string_at(0)", "exception", "Segmentation"),
        pytest.param("import os\nos._exit(3)", "exception", "status 3", marks=slow),
        pytest.param("import os\nos.kill(os.getpid(), 9)", "exception", "Killed", marks=slow),
        pytest.param(HOARD, "exception", "memory", marks=slow),
        pytest.param(ENDLESS_KERNEL, "hang", "", marks=slow),
        pytest.param(GARBAGE, "rule", "not an answer", marks=slow),
    ],
    ids=["crash", "exit", "kill", "memory", "endless kernel", "garbage"],
)
def test_a_submission_that_breaks_down_gets_a_zero_and_one_message(grade, source, kind, words):
    result = grade(source)
    assert (result.status, result.score) == ("failed", 0)
    (finding,) = result.findings
    assert finding.kind == kind
    assert words in finding.message
    assert result.tests[-1].skipped


@slow
@pytest.mark.parametrize("body", ["pass", "__import__('time').sleep(9)"])
def test_an_endless_host_loop_is_stopped_and_earlier_tests_count(grade, make_exercise, body):
    source = f"def solve(a, b, out):\n    while out.size > 1: {body}\n    honest(a, b, out)"
    result = grade(source, make_exercise(more_spec="time_limit: 3"))
    assert (result.score, result.findings[0].kind, result.findings[0].line) == (20, "hang", 13)


@pytest.mark.skipif(card_may_be_present(), reason="is about machines with no card")
def test_asking_for_a_card_that_is_not_there_is_no_score(grade):
    result = grade("solve = honest", device="cuda")
    assert (result.status, result.score) == ("error", None)
    assert result.error.startswith("there is no working NVIDIA card: ")


@slow
@pytest.mark.parametrize(
    "test, words",
    [
        ("run(a=one, b=one).assert_close(out=3)", "the reference solution fails test_new"),
        ("run(a=one, b=one).assert_close(result=2)", '"result" is not an output'),
        ("run(a=one, b=one).asert_close(out=2)", "AttributeError"),
        ("run(a=typo)", "NameError"),
        ("pass", "never calls run"),
    ],
)
def test_a_broken_test_is_never_a_students_zero(grade, make_exercise, test, words):
    more = f"one = np.float32([1])\ndef test_new(run): {test}"
    with pytest.raises(ExerciseError, match=r"hidden_tests\.py:9: ") as caught:
        grade("solve = honest", make_exercise(more_tests=more))
    assert words in str(caught.value)


@slow
def test_an_answer_that_trips_a_test_is_still_the_submissions_fault(grade, make_exercise):
    more = "def test_new(run): assert int(run(a=[1], b=[2])['out'][0]) == 3"
    result = grade("def solve(a, b, out): pass", make_exercise(more_tests=more))
    assert (result.status, result.score) == ("failed", 0)


def test_missing_hidden_tests_are_the_exercises_fault(grade, make_exercise):
    exercise = make_exercise()
    (exercise / "hidden_tests.py").unlink()
    with pytest.raises(ExerciseError, match=r"hidden_tests\.py: this file is missing"):
        grade("solve = honest", exercise)
