"""Several functions in one submission, weights, several timed cases and a formula for speed."""

import json
import re
from xml.etree import ElementTree

import pytest

from tests.judge.conftest import KERNEL, SMALL_SPEC, SMALL_TESTS
from warpgrade.errors import ExerciseError
from warpgrade.export import gradescope
from warpgrade.export.feedback import report_text
from warpgrade.judge.parts import one_after_another
from warpgrade.protocol.ledger import Ledger
from warpgrade.report.html.page import html_report
from warpgrade.report.junit import junit_report
from warpgrade.result import Evidence, result_from_dict

slow = pytest.mark.slow

SPEC = """\
format: 1
title: Two functions
parts:
  plus:
    title: The sum
    arguments:
      a:   &vector {dtype: float32, shape: [n]}
      b:   *vector
      out: &output {<<: *vector, role: output}
    correctness: {points: 30}
    speed: {size: {virtual: {n: 20_000}}, tiers: [{within: 1.5, points: 10}]}
  twice:
    arguments: {a: *vector, out: *output}
    correctness: {points: 60}
"""
TESTS = """\
import numpy as np
import pytest

@pytest.mark.part("plus")
@pytest.mark.parametrize("n", [300])
def test_plus(run, rng, n):
    a, b = rng.random((2, n), dtype=np.float32)
    run(a=a, b=b).assert_close(out=a + b)

@pytest.mark.part("twice")
@pytest.mark.parametrize("n", [100, pytest.param(300, marks=pytest.mark.weight(3))])
def test_twice(run, rng, n):
    a = rng.random(n, dtype=np.float32)
    run(a=a).assert_close(out=2 * a)
"""
PLUS = "def plus(a, b, out):\n    honest(a, b, out)\n"
TWICE = "def twice(a, out):\n    honest(a, a, out)\n"
BROKEN = {
    "a syntax error": "def plus(a, b, out):\n    honest(a, b, out\n",
    "missing": "",
    "other parameters": "def plus(a, out): pass\n",
    "an exception": "def plus(a, b, out):\n    raise ValueError\n",
    "a crash": "import os\ndef plus(a, b, out):\n    os._exit(1)\n",
    "a broken rule": (
        "def plus(a, b, out):\n    out.copy_to_device(a.copy_to_host() + b.copy_to_host())\n"
    ),
    "a kernel that is compiled on import": (
        "@cuda.jit('void(float32[:])')\ndef eager(a):\n    a[0] = nothing\n"
        "def plus(a, b, out):\n    eager[1, 1](a)\n"
    ),
    "a trial that fails on import": f"{PLUS}plus(1, 2, 3)\n",
}
CPP_ADD = """
__global__ void add(const float* a, const float* b, float* out, int n) {
    int i = blockIdx.x * 256 + threadIdx.x;
    if (i < n) out[i] = a[i] + b[i];
}
"""
CPP_TWICE = (
    "void twice(const float* a, float* out, int n) { add<<<n / 256 + 1, 256>>>(a, a, out, n); }\n"
)
CPP_BROKEN = """
template <int N = 2> __global__ void __launch_bounds__(256) wrong(float* out) { out[0] = oops; }
void plus(const float* a, const float* b, float* out, int n) { wrong<<<1, 1>>>(out); }
"""


@pytest.fixture
def exercise(make_exercise):
    return make_exercise(SPEC, TESTS, KERNEL + PLUS + TWICE)


def test_the_parts_counters_are_joined_as_those_of_launches_are():
    first = {"registers": 40, "peak_device_bytes": 8, "global_bytes": 32, "global_sectors": 1}
    second = {"registers": 24, "peak_device_bytes": 9, "global_bytes": 12, "global_sectors": 3}
    whole = one_after_another([Ledger(counters=first), None, Ledger(counters=second)]).counters
    assert (whole["registers"], whole["peak_device_bytes"]) == (40, 9)
    assert (whole["global_sectors"], whole["bytes_per_sector"]) == (4, 11)


def scores(result):
    return {entry.name: entry.score for entry in result.entries}


def test_every_format_shows_each_part(grade, exercise):
    result = grade(f"{PLUS}def twice(a, out):\n    add[1, 256](a, a, out)\n", exercise)
    assert (result.score, result.max_score, scores(result)) == (55, 100, {"plus": 40, "twice": 15})
    assert (result.correct, result.speed, result.speeds[0].entry) == (False, None, "plus")
    assert [test.name for test in result.tests][1:3] == [
        "plus::speed-size",
        "twice::test_twice[100]",
    ]
    text = report_text(result)
    assert re.search(r"The sum: speed +10 / 10 +1.00 times", text)
    assert re.search(
        r"twice: correctness +15 / 60 +1 of 2 tests passed, with 1 of 4 in weight", text
    )
    assert "The sum: correctness" in html_report(result)
    rows = json.loads(gradescope.report(result))["tests"][1:]
    assert [(row["score"], row["status"]) for row in rows] == [
        (30, "passed"),
        (10, "passed"),
        (15, "failed"),
    ]
    cases = ElementTree.fromstring(junit_report(result)).iter("testcase")
    assert [case.get("classname") for case in cases if len(case)] == ["small.twice.correctness"]
    assert result_from_dict(result.to_dict(), Evidence()) == result


@pytest.mark.parametrize(
    "how", [pytest.param(how, marks=[slow] * bool(n)) for n, how in enumerate(BROKEN)]
)
def test_a_broken_part_costs_only_its_own_points(grade, exercise, how):
    result = grade(BROKEN[how] + TWICE, exercise)
    assert scores(result) == {"plus": 0, "twice": 60}, result.to_json()
    assert [bool(entry.findings) for entry in result.entries] == [True, False]


@slow
@pytest.mark.parametrize("other", ["", CPP_BROKEN], ids=["missing", "does not compile"])
def test_in_cpp_too(grade_file, exercise, other):
    result = grade_file(exercise, {"mine.cu": CPP_ADD + other + CPP_TWICE})
    assert scores(result) == {"plus": 0, "twice": 60}, result.to_json()
    assert ("oops" if other else "must define void plus(") in result.findings[0].message


@slow
def test_a_mistake_in_shared_code_is_shown_once(grade, exercise):
    result = grade(f"def honest(a, b, out:\n    pass\n{PLUS}{TWICE}", exercise)
    assert (result.score, len(result.findings)) == (0, 1)
    assert report_text(result).count("compile-error") == 1


@slow
def test_each_part_may_have_a_file_of_its_own(grade_file, exercise):
    assert grade_file(exercise, {"a.py": KERNEL + PLUS, "b.py": KERNEL + TWICE}).score == 100
    result = grade_file(exercise, {"a.py": KERNEL + PLUS, "b.py": KERNEL + PLUS + TWICE})
    assert "More than one file defines plus" in result.findings[0].message


@pytest.mark.parametrize(
    "old, new, message",
    [
        ('@pytest.mark.part("twice")\n', "", r"hidden_tests.py:10: mark test_twice\[100\] with"),
        ('part("twice")', 'part("thrice")', r'part\("plus"\) or part\("twice"\)'),
        ('part("plus")', 'part("twice")', "there are no tests of plus"),
        ("weight(3)", "weight(0)", "a weight is a number above 0"),
    ],
)
def test_marks_that_make_no_sense_are_the_authors_error(grade, make_exercise, old, new, message):
    with pytest.raises(ExerciseError, match=message):
        grade(PLUS, make_exercise(SPEC, TESTS.replace(old, new), KERNEL + PLUS + TWICE))


def test_a_formula_scores_each_size(grade, make_exercise):
    speed = """speed:
  size: [{virtual: {n: 20_000}}, {virtual: {n: 40_000}}]
  formula: 1.2 / ratio
  points: 40
"""
    exercise = make_exercise(SMALL_SPEC.partition("speed:")[0] + speed)
    source = """
        def solve(a, b, out):
            for _ in range(4 if out.size == 40_000 else 1):
                honest(a, b, out)
    """
    result = grade(source, exercise)
    fast, slower = result.speeds
    assert (fast.score, fast.size, slower.size) == (20, {"n": 20_000}, {"n": 40_000})
    assert slower.ratio > 2 and slower.score == pytest.approx(20 * 1.2 / slower.ratio, abs=0.01)
    assert (result.status, result.score) == ("failed", pytest.approx(80 + slower.score))
    assert "1.2 / ratio" in report_text(result)


@slow
def test_a_later_marked_test_that_cannot_be_timed_is_left_out(grade, make_exercise):
    marked = SMALL_TESTS.replace("@pytest", "@pytest.mark.speed\n@pytest")
    more = (
        '@pytest.mark.speed\n@pytest.mark.parametrize("n", [5])\n'
        "def test_two_calls(run, rng, n):\n    test_add(run, rng, n)\n    test_add(run, rng, n)\n"
    )
    result = grade("solve = honest", make_exercise(tests=marked + more))
    assert (result.score, len(result.speeds)) == (100, 1)
