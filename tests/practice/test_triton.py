"""Practice in Triton."""

import ast
import dataclasses
from pathlib import Path

import pytest

import warpgrade
from warpgrade.errors import UsageError
from warpgrade.exercise.catalogue import bundled_exercises, find_exercise
from warpgrade.exercise.spec import Argument
from warpgrade.exercise.starters import triton_starter
from warpgrade.judge.offered import offered_languages, suggested_starters
from warpgrade.practice.workspace import Workspace

ADD = find_exercise("vector-add")
WORK = Path("vector-add/mine.py")


def start(language=None):
    return Workspace.of(ADD).set_up(ADD, language)


def test_an_unedited_starter_gives_way_to_one_in_the_other_language():
    start()
    assert start("triton") == (WORK, True) and "@triton.jit" in WORK.read_text()
    assert start() == start("triton") == (WORK, False)
    assert start("numba") == (WORK, True) and WORK.read_bytes() == ADD.starter.read_bytes()


@pytest.mark.parametrize("first, second", [("numba", "triton"), ("triton", "numba")])
def test_work_in_the_other_language_is_kept_and_the_way_on_is_named(first, second):
    start(first)
    WORK.write_text(work := f"{WORK.read_text()}# Mine.\n")
    with pytest.raises(UsageError, match=f"rename it with `mv -i {WORK} vector-add/mine_before"):
        start(second)
    assert start(first) == (WORK, False) and WORK.read_text() == work


@pytest.mark.parametrize(
    "name, words",
    [("roofline", "solve returns"), ("ufunc", "@vectorize"), ("raw-kernel", "asks for CUDA C")],
)
def test_an_exercise_that_triton_cannot_answer_is_refused(name, words):
    exercise = find_exercise(name)
    with pytest.raises(UsageError, match=f"no starter in Triton, since .*{words}"):
        Workspace.of(exercise).set_up(exercise, "triton")


def test_triton_is_suggested_only_where_it_has_a_solution():
    offered = {it.id for it in bundled_exercises() if "triton" in offered_languages(it)}
    assert offered == {it.id for it in bundled_exercises() if "triton" in suggested_starters(it)}
    assert len(offered) >= 15 and "warp-reduce" not in offered


def test_every_starter_is_python_and_reuses_no_name():
    awkward = {
        "kernel": Argument(dtype="float32", shape=("BLOCK", "2 * half")),
        "grid": Argument(dtype="float32", shape=("BLOCK",), role="output"),
    }
    text = triton_starter(dataclasses.replace(ADD.spec, arguments=awkward))
    assert "kernel_[grid_](kernel, grid, BLOCK, BLOCK_)" in text
    for text in filter(None, (triton_starter(it.spec) for it in bundled_exercises())):
        assert ast.parse(text) and "TODO" in text and max(map(len, text.split("\n"))) <= 100


@pytest.mark.slow
@pytest.mark.parametrize("name", ["port-heat", "keep-on-device"])
def test_a_starter_runs_and_fails_clearly(name, triton_environment):
    Path("mine.py").write_text(triton_starter(find_exercise(name).spec))
    result = warpgrade.grade(name, "mine.py", device="virtual", seed=1)
    assert (result.language, result.score) == ("triton", 0)
    assert "Nothing was written to out" in result.tests[0].message


@pytest.mark.slow
def test_start_warns_and_hints_are_translated_even_with_nothing_installed(run, monkeypatch):
    monkeypatch.setenv("WARPGRADE_TOOLCHAINS", str(Path("none").absolute()))
    ran = run("start", "vector-add", "--language", "triton")
    assert ran.returncode == 3 and "`warpgrade install triton`" in ran.stderr
    assert "out of reach" not in ran.stderr
    assert "cuda.grid(1) is tl.program_id(0)" in run("hint", "vector-add", "--all").stdout
    assert "out of reach" in run("start", "warp-reduce", "--language", "triton").stderr
