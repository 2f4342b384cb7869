"""Each way for an exercise to be unsound is put into the scaffold, and `verify` must name it."""

import re
import shutil
import textwrap
from types import SimpleNamespace

import pytest

from warpgrade.authoring.verify.checks import verify_exercise
from warpgrade.authoring.verify.solutions import suggest_tiers
from warpgrade.authoring.verify.verification import CorrectSolution, MutantCounts, Options, describe
from warpgrade.exercise.catalogue import bundled_exercise

SUM_SPEC = """\
format: 1
title: Sum
arguments:
  x:   {dtype: float32, shape: [n]}
  out: {dtype: float32, shape: [1], role: zeroed}
correctness: {points: 1, TOLERANCE}
"""
SUM_TESTS = """\
import numpy as np
import pytest

@pytest.mark.parametrize("n", [1, 100])
def test_sum(run, rng, n):
    x = rng.random(n, dtype=np.float32)
    run(x=x).assert_close(out=np.cumsum(x)[-1])
"""
SUM_REFERENCE = """\
from numba import cuda, float32

@cuda.jit
def add_up(x, out):
    total = float32(0)
    for i in range(x.size):
        total += x[i]
    out[0] = total

def solve(x, out):
    add_up[1, 1](x, out)
"""


def verified_text(folder, mutants=0):
    return describe(verify_exercise(folder, Options(mutants)))


def make_bare(folder):
    """Strip the exercise down to its reference, with no speed part, to make it quick."""
    spec = folder / "exercise.yaml"
    spec.write_text(re.split("budgets:|speed:", spec.read_text())[0])
    for name in ("solutions/slow_one_block.py", "solutions/wrong_no_guard.py", "sample_tests.py"):
        (folder / name).unlink()
    return folder


def test_the_scaffold_passes_strictly(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command("new", "mine")[0] == 0
    status, output = command("verify", "--strict", "--show", "wrong_*")
    assert status == 0, output
    assert "Mutants caught: 3 of 3 (100%)" in output
    assert re.search(r"slow_one_block.py +\d+\.\d\d +60", output)
    assert "out-of-bounds  wrong_no_guard.py:14" in output
    assert "1 of 1 exercise verified." in output


@pytest.mark.parametrize("name", ["scale", "two words", ".hidden", "."])
def test_new_overwrites_nothing_and_takes_only_an_id(command, scale, name):
    before = {path: path.stat().st_mtime_ns for path in scale.parent.rglob("*")}
    assert command("new", name)[0] == 2
    assert {path: path.stat().st_mtime_ns for path in scale.parent.rglob("*")} == before


def test_verdicts_lines_files_and_tiers(command, scale, edit):
    solutions = scale / "solutions"
    shutil.copy(solutions / "reference.py", scale / "starter.py")
    edit(solutions / "slow_one_block.py", "Expected: slow", "Expected: race")
    edit(solutions / "wrong_no_guard.py", "  # <- here", "\n    # <- here")
    edit(scale / "exercise.yaml", "within: 1.6", "within: 1.05")
    edit(scale / "exercise.yaml", "within: 5.0", "within: 1.2")
    (scale / "README.md").unlink()
    status, output = command("verify", "scale", "--mutants", 0)
    assert status == 1
    for words in (
        "starter.py gets full marks",
        "slow_one_block.py states race, but gets slow",
        "wrong_no_guard.py marks line 15, but",
        "README.md is missing",
        "No solution is slow",
        "The tier within 1.05 lies close to reference.py",
        "The tiers within 1.2 and 1.05 lie close",
    ):
        assert words in output
    assert 2 < float(re.search(r"ladder suggests ([\d.]+), 1.5\.", output)[1]) < 20


@pytest.mark.parametrize(
    "good, slow, tiers",
    [([], [], [1.5]), ([1.8], [13.5], [6.0, 2.7]), ([0.9], [1.05, 1.44, 16], [4.8, 1.2])],
)
def test_suggested_tiers_lie_behind_every_good_solution(good, slow, tiers):
    def solution(ratio):
        return CorrectSolution(
            "", SimpleNamespace(speed=SimpleNamespace(ratio=ratio)), ratio not in slow
        )

    assert suggest_tiers([solution(ratio) for ratio in (1, *good, *slow)]) == tiers


def test_a_reference_that_fails_on_some_seed_is_a_failure(command, scale):
    (make_bare(scale) / "hidden_tests.py").write_text(
        "from warpgrade.judge.harness.attempts import Draw\n"
        "def test_luck(run, rng):\n"
        "    run(factor=2, x=[1]).assert_close(out=2)\n"
        "    assert rng.random() == Draw(0, 'test_luck', 0).random()\n"
    )
    status, output = command("verify", "scale")
    assert (status, "with seed 1" in output) == (1, True)


def test_a_reference_that_misses_a_budget_or_gets_advice(scale, edit):
    make_bare(scale)
    with (scale / "exercise.yaml").open("a") as spec:
        spec.write("speed: {size: {virtual: {n: 20_000}}}\n")
        spec.write("budgets: [{counter: launches, min: 2, points: 1}]\n")
    edit(scale / "solutions/reference.py", "factor * x[i]", "factor * x[i] * 1.00000001")
    output = verified_text(scale)
    assert "reference.py misses full marks: 60 of 61 points" in output
    assert "reference.py:12 gets the advice float64" in output


@pytest.mark.slow
def test_a_survivor_is_listed_until_its_reason_is_recorded(scale, edit):
    edit(make_bare(scale) / "hidden_tests.py", "[1, 31, 256, 1025]", "[256]")
    output = verified_text(scale, mutants=1)
    assert "reference.py:11: the tests pass a mutant: drop a guard." in output
    assert re.search(r"- if i < out.size:\n +\+ if True:", output)
    entry = textwrap.dedent(re.search(r" +format: 1\n.*reason:", output, re.DOTALL)[0])
    record = scale / "solutions/harmless.yaml"
    record.write_text(entry)
    assert "harmless.yaml:6: mutants[0].reason: expected some text" in verified_text(scale)
    record.write_text(f"{entry} Lengths are multiples of 256.")
    edit(scale / "solutions/reference.py", "THREADS = 256", "\n\nTHREADS = 256")
    verification = verify_exercise(scale, Options(1))
    assert (verification.mutants, "stale" in describe(verification)) == (
        MutantCounts(harmless=1),
        False,
    )
    edit(scale / "hidden_tests.py", "[256]", "[255]")
    assert "stale: the tests now catch it" in verified_text(scale, mutants=1)
    edit(scale / "solutions/reference.py", "i < out.size", "i < x.size")
    assert "stale: the reference has no such mutant" in verified_text(scale)


def test_a_mutant_that_loops_is_caught_and_one_that_does_not_compile_is_not_counted(scale):
    (make_bare(scale) / "solutions/reference.py").write_text(
        textwrap.dedent("""\
            from numba import cuda

            DEBUGGING = False

            @cuda.jit
            def kernel(factor, x, out):
                i = cuda.grid(1)
                while True:
                    if i >= out.size:
                        break
                    out[i % out.size] = factor * x[i % out.size]
                    i += 32
                if DEBUGGING:
                    cuda.no_such_function()

            def solve(factor, x, out):
                kernel[1, 32](factor, x, out)
        """)
    )
    output = verified_text(scale, mutants=16)
    assert "Mutants caught: 3 of 3 (100%). 1 more did not compile." in output


def test_a_loose_tolerance_fails_unless_it_is_waived(scale, edit):
    edit(make_bare(scale) / "exercise.yaml", "points: 60", "points: 60, atol: 100")
    output = verified_text(scale)
    for words in ("all zeros", "a copy of x", "rounded to float16"):
        assert f"FAILED   The tests pass when out is {words}." in output
    edit(scale / "exercise.yaml", "atol: 100", "rtol: 0.01")
    (scale / "solutions/harmless.yaml").write_text(
        "format: 1\ntolerances: [{check: float16, output: out, reason: Meant.},"
        " {check: zeros, output: out, reason: Old.}]"
    )
    output = verified_text(scale)
    assert "FAILED" not in output
    assert "stale: out needs no waiver of zeros" in output


@pytest.mark.parametrize(
    "tolerance, words",
    [
        ("rtol: 0, atol: 0", "fail when out is summed along n in another order"),
        ("rtol: 0, atol: 2e-7, sum_length: n", "fail when out is"),
        ("rtol: 2e-7, sum_length: n", "allow another order of summation"),
    ],
)
def test_another_order_of_summation_must_pass(scale, tolerance, words):
    (make_bare(scale) / "exercise.yaml").write_text(SUM_SPEC.replace("TOLERANCE", tolerance))
    (scale / "hidden_tests.py").write_text(SUM_TESTS.replace("100]", "100, 300, 1000]"))
    (scale / "solutions/reference.py").write_text(SUM_REFERENCE)
    (scale / "starter.py").unlink()
    assert words in verified_text(scale)


def test_inputs_must_come_from_rng(scale, edit):
    edit(make_bare(scale) / "hidden_tests.py", "rng.uniform(2, 3)", "np.random.uniform(2, 3)")
    assert re.search(r"hidden_tests.py:11: .*Draw all from rng", verified_text(scale))


@pytest.mark.slow
def test_jobs_verify_a_course_past_a_broken_exercise(command, scale):
    shutil.copytree(make_bare(scale), "unseen")
    (shutil.copytree(scale, scale.parent / "broken") / "exercise.yaml").write_text("format: [")
    (scale.parent / "course.yaml").write_text(
        "format: 1\nassessments: [{id: a, title: A, exercises: [unseen], pass_mark: 50}]"
    )
    status, output = command("verify", "--jobs", 2, "--mutants", 0)
    assert status == 2
    assert re.findall(r"^\S+$", output, re.MULTILINE) == ["broken", "scale", "unseen"]
    assert "2 of 3 exercises verified." in output


@pytest.mark.slow
def test_mutants_of_cuda_cpp_compile_and_are_caught(scale):
    transpose = bundled_exercise("transpose")
    shutil.copytree(transpose.folder, scale, dirs_exist_ok=True)
    shutil.copy(transpose.solutions / "good_cuda_cpp.py", scale / "solutions/reference.py")
    make_bare(scale)
    assert verify_exercise(scale, Options(8)).mutants == MutantCounts(caught=8)


def test_a_returned_number_is_an_output_too(scale):
    (make_bare(scale) / "starter.py").write_text("def solve(n): return 0")
    (scale / "solutions/reference.py").write_text("def solve(n): return n / 3")
    (scale / "hidden_tests.py").write_text("def test_third(run): run(n=1).assert_returns(1 / 3)")
    spec = "{format: 1, title: T, arguments: {n: {}}, returns: true, correctness: {points: 1, %s}}"
    (scale / "exercise.yaml").write_text(spec % "atol: 0.01")
    assert "The tests refuse zeros." in verified_text(scale)
    (scale / "exercise.yaml").write_text(spec % "atol: 1")
    assert "The tests pass when returned is all zeros." in verified_text(scale)
