"""Minimal feedback gives a submission no way to write its hidden inputs into the result."""

import pytest

from tests.judge.conftest import SMALL_SPEC
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.judge.feedback import MAX_LINES_NAMED, rough_budget
from warpgrade.report.html.page import html_report
from warpgrade.report.junit import junit_report
from warpgrade.result import BudgetResult

slow = pytest.mark.slow

MINIMAL = "feedback: minimal\n"
SECRET = "7717"
TESTS = f"""
import numpy as np
import pytest

@pytest.mark.parametrize("n", [{SECRET}, {SECRET}, {SECRET}])
def test_add(run, rng, n):
    a, b = np.full((2, n), {SECRET}, np.float32)
    run(a=a, b=b).assert_close(out=a + b)
"""
LEAKS = {
    "print": "print(a[0]); honest(a, b, out)",
    "exception": "raise ValueError(a[0])",
    "wrong answer": "add[1, 1](a, b, out)",
    "finding": "add.py_func.__name__ = f'k{a.size}'; add[99, 256](a, b[:1], out)",
    "changed input": "honest(a, b, a)",
    "kernel name": "add.py_func.__name__ = f'k{a[0]}'; honest(a, b, out)",
    "last words": "import os; os.write(2, str(a[0]).encode()); os.abort()",
}


def everything_shown(result):
    hashes = result.hashes.values()
    shown = result.to_json() + html_report(result) + junit_report(result)
    for digest in hashes:
        shown = shown.replace(digest, "").replace(digest[:12], "")
    return shown.replace(",", "")


@pytest.mark.parametrize(
    "leak", [name if name == "exception" else pytest.param(name, marks=slow) for name in LEAKS]
)
def test_no_report_holds_a_hidden_input(grade, make_exercise, leak):
    source = f"def solve(a, b, out): {LEAKS[leak]}"
    assert SECRET in everything_shown(grade(source, make_exercise(tests=TESTS)))
    assert SECRET not in everything_shown(grade(source, make_exercise(SMALL_SPEC + MINIMAL, TESTS)))


@slow
def test_a_required_feature_does_not_name_the_kernel(grade, make_exercise):
    reference = (find_exercise("vector-add").solutions / "good_cuda_cpp.py").read_text()
    exercise = make_exercise(f"{SMALL_SPEC}{MINIMAL}requires: [cuda-c++]", TESTS, reference)
    result = grade(f"def solve(a, b, out): {LEAKS['kernel name']}", exercise)
    assert result.findings[0].kind == "rule"
    assert SECRET not in everything_shown(result)


def test_one_line_is_named_and_only_in_a_file_of_ordinary_length(grade, make_exercise):
    source = """
        def solve(a, b, out):
            if a.size == 1:
                raise ValueError
            raise ValueError
    """
    exercise = make_exercise(more_spec=MINIMAL)
    result = grade(source, exercise)
    assert [(finding.kind, finding.line) for finding in result.findings] == [("exception", 15)]
    assert result.tests[1].message == result.tests[2].message
    assert "mine.py" not in result.tests[1].message
    assert grade(source + "\n" * MAX_LINES_NAMED, exercise).findings[0].line is None


@slow
def test_figures_are_rough_and_the_score_is_not(grade, make_exercise):
    budget = "budgets: [{counter: global_requests, max: 1875, points: 5}]\n"
    source = "def solve(a, b, out): honest(a, b, out); add[1, 32](a, b, out)"
    exact = grade(source, make_exercise(more_spec=budget))
    rough = grade(source, make_exercise(more_spec=budget + MINIMAL))
    assert (exact.budgets[0].value, rough.budgets[0].value) == (1878, 1900)
    assert rough.speed.ratio == round(exact.speed.ratio, 1) != exact.speed.ratio
    assert rough.score == exact.score


@pytest.mark.parametrize(
    "value, low, high, shown",
    [(4.51, None, 4.5, 4.6), (8190, None, 8192, 8192), (49.9, 50, None, 49), (0, None, 1, 0)],
)
def test_a_rough_figure_stays_on_its_side_of_the_bound(value, low, high, shown):
    met = (low or 0) <= value <= (high or value)
    assert rough_budget(BudgetResult("", value, low, high, met, 1, "")).value == shown
