"""Tests whose shapes depend on their data are replayed on other data of the same shapes."""

import numpy as np
import pytest

from tests.judge import test_steering as steering
from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.exercise.extents import solve
from warpgrade.judge import correctness
from warpgrade.judge.harness.answer import Answer
from warpgrade.judge.harness.arguments import bind
from warpgrade.judge.harness.suite import collect_tests
from warpgrade.judge.replay.ragged import find_redraw
from warpgrade.protocol.ledger import Ledger

SPEC = """\
format: 1
title: Double the values
arguments:
  starts: {dtype: int32, shape: [rows + 1]}
  values: {dtype: int32, shape: [nnz]}
  out:    {dtype: int32, shape: [nnz], role: output}
correctness: {points: 100}
"""
HEAD = """\
import numpy as np
def check(run, lengths, values):
    starts, values = np.int32([0, *np.cumsum(lengths)]), np.int32(values)
    run(starts=starts, values=values).assert_equal(out=2 * values)
def draw(rng, high, size):
    return rng.integers(0, high, size)
def test_it(run, rng):
"""
# Each with the inputs that must come out differently.
DRAWS = {
    "lengths, then values": ("n = draw(rng, 99, 50); check(run, n, draw(rng, 99, n.sum()))", 2),
    "a mask": ("m = rng.random((40, 40)) < 0.2; check(run, m.sum(1), np.nonzero(m)[1])", 2),
    "a loop over rows": (
        "n = draw(rng, 30, 50); check(run, n, np.hstack([rng.choice(99, k, False) for k in n]))",
        2,
    ),
    "lengths with bounds of their own": (
        "n = rng.integers(0, np.arange(1, 2000)); check(run, n, draw(rng, 9, n.sum() // 100))",
        1,
    ),
    "two calls": (
        "for _ in 'ab': n = draw(rng, 99, 50); check(run, n, draw(rng, 99, n.sum()))",
        2,
    ),
}
WITHOUT_REPEATS = "v = np.unique(draw(rng, 10**6, 200_000)); check(run, [v.size], v)"
DOUBLE = """
import numpy as np
from numba import cuda
@cuda.jit
def double(values, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = 2 * values[i]
def solve(starts, values, out):
    double[out.size // 256 + 1, 256](values, out)
"""
ON_HOST = f"{DOUBLE}    out.copy_to_device(2 * values.copy_to_host())\n"


@pytest.mark.parametrize("way", DRAWS)
def test_other_data_of_the_same_shapes_is_found(make_exercise, way):
    line, changed = DRAWS[way]
    with collect_tests(find_exercise(make_exercise(SPEC, f"{HEAD}    {line}\n"))) as suite:
        for seed in range(5):
            tester, (case,) = correctness.Tester(suite, seed, print), suite.cases

            def run(perform, redraw, tester=tester, case=case):
                return tester.attempt(case, 1, perform, redraw)

            def double(call, spec=suite.exercise.spec):
                out = 2 * call.layouts["values"].view(call.contents["values"])
                return Answer(spec, call, {"out": out}, None, Ledger())

            first = tester.attempt(case, 0, double)
            again = run(double, find_redraw(first, run))
            for new, old in zip(again.calls, first.calls, strict=True):
                assert new.can_replace(old)
                assert sum(new.contents[it] != old.contents[it] for it in old.contents) >= changed


@pytest.mark.slow
def test_a_test_with_no_other_such_data_says_so_and_still_refuses_a_round_trip(
    grade, make_exercise
):
    exercise = make_exercise(SPEC, f"{HEAD}    {WITHOUT_REPEATS}\n", DOUBLE)
    result = grade(DOUBLE, exercise)
    assert (result.score, result.checks_skipped) == (100, ("replay",))
    assert "no inputs of the same shapes" in result.tests[0].not_replayed
    result = grade(ON_HOST, exercise)
    assert (result.score, result.findings[0].kind) == (0, "rule")


@pytest.mark.slow
def test_a_reference_that_works_on_the_host_still_grades(grade, make_exercise):
    tests = f"{HEAD}    {DRAWS['a mask'][0].replace('40', '400')}\n"
    result = grade(ON_HOST, make_exercise(SPEC, tests, ON_HOST))
    assert (result.score, result.checks_skipped) == (100, ("replay",))


@pytest.mark.parametrize(
    "extent, length, known, found",
    [
        ("rows + 1", 5, {}, {"rows": 4}),
        ("2 * n - 1", 7, {}, {"n": 4}),
        ("n - k + 1", 8, {"k": 3}, {"n": 10}),
        ("n - k + 1", 8, {"n": 10}, {"k": 3}),
        ("n * k", 8, {}, {}),
        ("n * k", 0, {"k": 0}, {}),
        ("2 * n", 7, {}, {}),
        ("(n + 1) // 2", 4, {}, {}),
        ("rows + 1", 0, {}, {}),
    ],
)
def test_an_extent_gives_a_size_only_if_it_settles_it(extent, length, known, found):
    assert solve(extent, length, known) == found


def test_one_extent_can_settle_a_size_that_an_earlier_one_needs(make_exercise):
    spec = SPEC.replace("[rows + 1]", "[rows + nnz]").replace("[nnz]}", "[nnz + 1]}")
    arguments = bind(
        find_exercise(make_exercise(spec)).spec, {"starts": np.int32([0] * 9), "values": [0] * 3}
    )
    assert arguments.sizes == {"nnz": 2, "rows": 7}


@pytest.mark.slow
def test_an_output_whose_length_the_test_works_out(grade, make_exercise):
    spec = steering.SPEC.replace("[n], role: zeroed", "[k], role: output")
    tests = steering.TESTS.replace("run(x=x)", "run(x=x, k=int((x > 0).sum()))")
    tests = tests.replace("x.clip(min=0)", "x[x > 0]").replace("[3, 2000]", "[200_000]")
    honest = f"{steering.KERNELS}\nsolve = by_count"
    exercise = make_exercise(spec, tests, honest)
    result = grade(honest, exercise)
    # Only a shuffle keeps the length, and the test cannot tell that from the first draw.
    assert (result.status, result.checks_skipped) == ("passed", ("replay",))
    on_host = (
        "def solve(x, out):\n    collected(x)\n    h = x.copy_to_host()\n    out[:] = h[h > 0]\n"
    )
    result = grade(steering.KERNELS + on_host, exercise)
    assert (result.score, result.findings[0].kind) == (0, "rule")


def test_integers_of_another_type_are_taken_if_they_fit(make_exercise):
    spec, starts = find_exercise(make_exercise(SPEC)).spec, np.cumsum([0, 2])
    arguments = bind(spec, {"starts": starts, "values": [1, 2]})
    assert arguments.contents["starts"] == np.int32([0, 2]).tobytes()
    with pytest.raises(ExerciseError, match='"starts" is int64, but the spec says int32'):
        bind(spec, {"starts": starts << 31, "values": [1, 2]})
