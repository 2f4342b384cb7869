"""What an explanation may cost and reveal, and when a hint goes with it."""

import dataclasses
import re

import pytest

import warpgrade
from tests.judge.conftest import KERNEL, SMALL_SPEC, SMALL_TESTS
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.export.feedback import report_text
from warpgrade.judge.explain import wording
from warpgrade.judge.session.program import Program
from warpgrade.report.junit import junit_report
from warpgrade.result import evidence_of

slow = pytest.mark.slow

HINTED = f"{SMALL_SPEC}hints: [Give each element a thread.]\n"
SUBTRACTS = """
@cuda.jit
def subtract(a, b, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] - b[i]

def solve(a, b, out):
    subtract[(out.size + 255) // 256, 256](a, b, out)
"""
IDLE = SUBTRACTS.replace("out[i] = a[i] - b[i]", "pass")
SAMPLE = "def test_one(run):\n    run(a=[1], b=[2]).assert_close(out=3)\n"


def test_a_wrong_answer_is_explained_and_gets_no_hint_about_something_else(grade, make_exercise):
    result = grade(SUBTRACTS, make_exercise(HINTED))
    text = " ".join(report_text(result).split())
    assert text.index("wrong answer") < text.index("wrong-value mine.py:17 in subtract")
    assert "Hint" not in text
    assert "wrong-value at mine.py:17" in junit_report(result)
    assert "The thread behind the wrong value" in warpgrade.html_report(result)


@slow
def test_a_kernel_that_does_nothing_yet_gets_the_first_hint(grade, make_exercise):
    text = " ".join(report_text(grade(IDLE, make_exercise(HINTED))).split())
    assert "This launch is given out, but no thread stores" in text
    assert "Hint: Give each element a thread." in text


@slow
@pytest.mark.parametrize("source", [SUBTRACTS, IDLE])
def test_minimal_feedback_has_none_of_it_even_for_a_sample_test(grade, make_exercise, source):
    exercise = make_exercise(f"{HINTED}feedback: minimal\n")
    (exercise / "sample_tests.py").write_text(SAMPLE)
    result = grade(source, exercise)
    assert result.tests[0].name == "sample::test_one"
    assert (result.findings, evidence_of(result).trace) == ((), None)
    for text in (report_text(result), warpgrade.html_report(result), junit_report(result)):
        assert not any(word in text for word in ("wrong-value", "thread 0", "Hint"))


@slow
def test_the_same_seed_gives_the_same_explanation(grade):
    assert grade(SUBTRACTS).to_json() == grade(SUBTRACTS).to_json()


@slow
@pytest.mark.parametrize(
    "broken", [(Program, "find_origin"), (wording, "finding_for")], ids=["trace", "wording"]
)
def test_its_own_failure_changes_no_score(grade, monkeypatch, broken):
    whole = grade(SUBTRACTS)
    monkeypatch.setattr(*broken, lambda *_: 1 / 0)
    without = grade(SUBTRACTS)
    assert all(finding.line is None for finding in without.findings)
    assert dataclasses.replace(without, findings=whole.findings) == whole


@slow
@pytest.mark.parametrize("ending", ["os._exit(1)", "raise ValueError", "honest(a, b, out)"])
def test_a_program_that_acts_otherwise_when_called_again_keeps_its_score(grade, ending):
    changing = f"""
import os
first, calls = solve, []
def solve(a, b, out):
    calls.append(0)
    if len(calls) > 3:
        {ending}
    else:
        first(a, b, out)
"""
    result = grade(SUBTRACTS + changing)
    (finding,) = result.findings
    assert (result.status, result.score, finding.kind) == ("failed", 0, "wrong-value")
    assert "could not trace it" in finding.message


@slow
def test_a_value_that_is_wrong_only_at_the_speed_size(grade):
    result = grade(SUBTRACTS.replace("a[i] - b[i]", "a[i] + b[i % 19_000]"))
    (finding,) = result.findings
    assert (result.score, finding.line) == (60, 17)
    assert "Thread 56 of block 74 wrote" in finding.message
    assert "b[0] = " in finding.message


@slow
def test_a_nan_behind_a_tests_own_assertion(grade, make_exercise):
    tests = """
        import numpy as np
        def test_add(run, rng, n=300):
            a, b = rng.random((2, n), dtype=np.float32)
            assert np.allclose(run(a=a, b=b)["out"], a + b)
    """
    exercise = make_exercise(SMALL_SPEC.partition("speed:")[0], tests)
    (finding,) = grade(SUBTRACTS.replace("a[i] - b[i]", "(-a[i]) ** 0.5"), exercise).findings
    assert finding.line == 17
    assert "A NaN first arose here" in finding.message
    assert "should be" not in finding.message


@slow
def test_an_output_on_the_host_is_traced_through_its_download(tmp_path):
    reference = find_exercise("overlap-copies").reference.read_text()
    source = reference.replace("math.tanh(x[i])", "math.tanh(x[i]) + (i == 300)")
    (tmp_path / "mine.py").write_text(source)
    (finding,) = warpgrade.grade("overlap-copies", tmp_path / "mine.py", device="virtual").findings
    assert "i == 300" in source.split("\n")[finding.line - 1]
    assert "Thread 44 of block 1 wrote" in finding.message


@slow
def test_a_very_long_thread_is_explained_from_its_last_steps(grade, make_exercise):
    body = """total = a[i]
        for turn in range(200_000 * (out.size == 1)):
            total = total * b[i] + a[(i + turn) % out.size]
        out[i] = total"""
    result = grade(SUBTRACTS.replace("out[i] = a[i] - b[i]", body))
    (finding,) = result.findings
    assert "Thread 0 of block 0 wrote" in finding.message
    assert len(evidence_of(result).trace.visits) == 24


@slow
def test_an_array_that_is_changed_in_place(grade, make_exercise):
    spec = SMALL_SPEC.partition("speed:")[0].replace("role: output", "role: in-out")
    exercise = make_exercise(spec, SMALL_TESTS.replace("b=b)", "b=b, out=a)"))
    (idle,) = grade(IDLE, exercise).findings
    assert idle.line == 20
    assert idle.message.startswith("Nothing wrote out[0]")


@slow
def test_a_returned_array_is_traced_on_the_device_or_on_the_host(grade, make_exercise):
    spec = SMALL_SPEC.partition("  out:")[0] + "returns: true\ncorrectness: {points: 60}\n"
    tests = SMALL_TESTS.replace("assert_close(out=a + b)", "assert_returns(a + b)")
    returning = """
first = solve
def solve(a, b):
    first(a, b, out := cuda.device_array_like(a))
    return out"""
    exercise = make_exercise(spec, tests, KERNEL + "solve = honest" + returning)
    for ending in ("", ".copy_to_host()"):
        (finding,) = grade(SUBTRACTS + returning + ending, exercise).findings
        assert finding.line == 17
        assert "which is element [0] of the returned value" in finding.message


@slow
@pytest.mark.parametrize(
    ("exercise", "file", "wrong", "mended", "says"),
    [
        (
            "mixed-precision", "wrong_widens_too_late.py", "float32(a[row, col] * b[row, col])",
            "float32(a[row, col]) * float32(b[row, col])", "overflow of float16.*Use a wider type",
        ),
        (
            "overlap-copies", "reference.py", "chunk.copy_to_host(stream=stream)",
            "chunk.copy_to_host(out[start : start + size], stream=stream)", "into out itself",
        ),
    ],
)  # fmt: skip
def test_the_repair_works(tmp_path, exercise, file, wrong, mended, says):
    def graded(source):
        (tmp_path / "mine.py").write_text(source)
        return warpgrade.grade(exercise, tmp_path / "mine.py", device="virtual", seed=1)

    source = (find_exercise(exercise).solutions / file).read_text()
    (finding,) = graded(source.replace(mended, wrong)).findings
    assert re.search(says, finding.message)
    assert graded(source.replace(wrong, mended)).correct
