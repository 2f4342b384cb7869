"""What a spec can ask for, through the real runner and device."""

import re

import pytest

from warpgrade.result import evidence_of

pytestmark = pytest.mark.slow

SCALE_SPEC = """\
    format: 1
    title: Scale in place
    arguments:
      factor: {dtype: float32}
      x: {dtype: float32, shape: [n], role: in-out, memory: %s}
    correctness: {points: 1}
    budgets: [{counter: launches, min: 1, max: 1, points: 1}]
    speed: {size: {virtual: {n: 5000}}, tiers: [{within: 1.1, points: 1}]}
"""
SCALE_TESTS = """
    import numpy as np, pytest
    @pytest.mark.parametrize("n", [3])
    def test_scale(run, rng, n):
        x, factor = rng.random(n, dtype=np.float32), rng.random()
        answer = run(factor=factor, x=x)
        answer.assert_close(x=factor * x)
        assert len(answer.ledger.launches) < 3, "Launch at most two kernels."
"""
SCALE = """
from numba import cuda
@cuda.jit
def scale(factor, x):
    if cuda.grid(1) < x.size:
        x[cuda.grid(1)] *= factor
def solve(factor, x):
    for each in (factor, %s):
        scale[x.size // 128 + 1, 128](each, x)
"""


@pytest.mark.parametrize("memory", ["device", "host"])
def test_scalars_in_out_arrays_budgets_and_the_ledger(grade, make_exercise, memory):
    exercise = make_exercise(SCALE_SPEC % memory, SCALE_TESTS, SCALE % "")
    best, twice, thrice = (grade(SCALE % more, exercise) for more in ("", "1", "1, 1"))
    assert (best.score, best.checks_skipped) == (3, ())
    assert (twice.score, twice.budgets[0].value, twice.speed.next_tier.within) == (1, 2, 1.1)
    assert (thrice.score, thrice.tests[0].message) == (0, "Launch at most two kernels.")


def test_a_returned_value_and_a_skipped_test(grade, make_exercise):
    spec = (
        "{format: 1, title: Bytes, arguments: {model: {}}, returns: yes, correctness: {points: 4}}"
    )
    tests = """
        import pytest
        @pytest.mark.parametrize("size", [1, 7, pytest.param(9, marks=pytest.mark.skip)])
        def test_adam(run, size):
            run(model={"parameters": size}).assert_returns(16 * size)
    """
    exercise = make_exercise(spec, tests, "def solve(model): return 16 * model['parameters']")
    result = grade("def solve(model): return 16", exercise)
    assert (result.score, result.findings) == (2, ())
    assert result.tests[1].message.endswith("the returned value is 16, but should be 112.")


def test_minimal_feedback_shows_samples_and_nothing_of_hidden_inputs(grade, make_exercise):
    exercise = make_exercise(more_spec="feedback: minimal")
    (exercise / "sample_tests.py").write_text(
        "def test_small(run): run(a=[1, 2], b=[3, 4]).assert_close(out=[4, 6])"
    )
    source = """
        def solve(a, b, out):
            print(f"size={out.size}")
            if out.size == 1000:
                raise ValueError(f"size={out.size}")
    """
    result = grade(source, exercise)
    assert [test.name for test in result.tests][:2] == ["sample::test_small", "hidden-1"]
    assert result.printed == "size=2\n"
    assert "With n=2" in result.tests[0].message
    shown = repr((result.tests, result.findings, evidence_of(result).ledger))
    assert "1000" not in shown and "256" not in shown


def test_the_memory_cap(grade, make_exercise):
    source = "def solve(a, b, out):\n    cuda.device_array(2**20)\n    honest(a, b, out)"
    result = grade(source, make_exercise(more_spec="device_memory: 1 MiB"))
    assert "1,048,576 allowed" in result.findings[0].message


def test_only_an_exercise_can_waive_the_checks(grade, make_exercise):
    source = """
        @cuda.jit
        def racy(scratch):
            scratch[0] = cuda.grid(1)
        def solve(a, b, out):
            racy[2, 32](out)
            honest(a, b, out)
    """
    assert grade(source).findings[0].kind == "race"
    waived = grade(source, make_exercise(more_spec="checks: false"))
    assert waived.correct
    assert "race" in waived.checks_skipped


def test_the_manuals_example_gets_full_marks(grade, make_exercise, pytestconfig):
    manual = (pytestconfig.rootpath / "docs/authors/exercises.md").read_text()
    spec, tests, reference = re.findall(r"```(?:yaml|python)\n(.*?)```", manual, re.DOTALL)[:3]
    assert grade(reference, make_exercise(spec, tests, reference)).score == 100
