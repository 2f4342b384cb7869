"""Advice on a likely mistake reaches a grading, and matters most when the answer is wrong."""

import pytest

from tests.judge.conftest import SMALL_SPEC
from warpgrade.export.feedback import report_text

MISTYPED = """
import cupy as cp
copy = cp.RawKernel('''extern "C" __global__ void copy(const int* from, int* to, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) to[i] = from[i];
}''', "copy")

def solve(a, b, out):
    copy((out.size // 256 + 1,), (256,), (cp.asarray(a), cp.asarray(out), np.int32(out.size)))
    THEN
"""


def test_the_runners_advice_comes_before_the_wrong_answer(grade):
    result = grade(MISTYPED.replace("THEN", "pass"))
    first = result.findings[0]
    assert not result.correct
    assert (first.kind, first.severity, first.line) == ("invalid-launch", "advice", 20)
    text = report_text(result)
    assert text.index("is declared int*") < text.index("wrong answer")


@pytest.mark.slow
def test_it_follows_an_error(grade):
    result = grade(MISTYPED.replace("THEN", "raise ValueError"))
    assert [finding.severity for finding in result.findings] == ["error", "advice"]


@pytest.mark.slow
def test_it_costs_a_right_answer_nothing(grade):
    result = grade(MISTYPED.replace("THEN", "honest(a, b, out)"))
    assert result.correct
    assert "invalid-launch" in [finding.kind for finding in result.findings]


@pytest.mark.slow
def test_minimal_feedback_shows_none_from_hidden_tests(grade, make_exercise):
    exercise = make_exercise(f"{SMALL_SPEC}feedback: minimal\n")
    assert grade(MISTYPED.replace("THEN", "pass"), exercise).findings == ()
