"""Practice in CUDA C++."""

import dataclasses
import json
from pathlib import Path

import pytest

import warpgrade
from warpgrade.errors import UsageError
from warpgrade.exercise.catalogue import bundled_exercises, find_exercise
from warpgrade.exercise.spec import Argument
from warpgrade.exercise.starters import cpp_starter, numba_starter
from warpgrade.judge.offered import starters_of
from warpgrade.practice.regrading import FileWatcher
from warpgrade.practice.workspace import Workspace

ADD = find_exercise("vector-add")


def test_a_starter_in_cpp_goes_beside_the_one_in_python():
    Workspace.of(ADD).set_up(ADD)
    work, is_new = Workspace.of(ADD).set_up(ADD, "cuda")
    assert (work, is_new) == (Path("vector-add/mine.cu"), True)
    assert "void solve(const float* a, const float* b, float* out, int n) {" in work.read_text()
    assert Path("vector-add/mine.py").read_bytes() == ADD.starter.read_bytes()


@pytest.mark.parametrize(
    "name, language, words",
    [
        ("roofline", "cuda", "no .cu file, since its tests check a value that solve returns"),
        ("ufunc", "cuda", "since it asks for Numba's @vectorize. Use --language numba."),
        ("raw-kernel", "numba", "no starter in Numba. Use --language cupy or --language cuda."),
    ],
)
def test_a_language_that_cannot_answer_is_refused(name, language, words):
    exercise = find_exercise(name)
    with pytest.raises(UsageError) as refused:
        Workspace.of(exercise).set_up(exercise, language)
    assert words in str(refused.value)
    assert not Path(name).exists()


def test_a_header_that_appears_or_changes_is_a_save():
    (file := Path("mine.cu")).write_text('#include "sizes.h"')
    watcher = FileWatcher(file)
    for name, text, changed in (("sizes.h", "1", 1), ("other.h", "1", 0), ("sizes.h", "22", 1)):
        watcher.wait_until_settled()
        Path(name).write_text(text)
        assert watcher.changed() == changed


@pytest.mark.slow
def test_the_list_names_each_exercises_languages(run):
    listed = {it["id"]: it["languages"] for it in json.loads(run("list", "--format=json").stdout)}
    assert listed["vector-add"] == ["numba", "cuda", "triton"]
    assert listed["ufunc"] == ["numba"]
    assert all(listed.values())


@pytest.mark.slow
def test_without_the_toolchain_each_command_names_the_one_to_run(run, tmp_path, monkeypatch):
    monkeypatch.setenv("WARPGRADE_TOOLCHAINS", str(tmp_path / "none"))
    for ran in (run("start", "vector-add", "--language", "cuda"), run("watch")):
        assert ran.returncode == 3 and "`warpgrade install cuda`" in ran.stderr
    assert "cuda.grid(1) is blockIdx.x" in run("hint", "vector-add", "--all").stdout


@pytest.mark.slow
def test_every_starter_made_from_a_spec_compiles(run, cuda_toolchain):
    """All go into one program, with one whose arguments have awkward names and types."""
    awkward = {
        "new": Argument(dtype="float16", shape=("int",)),
        "kernel": Argument(dtype="complex64", shape=("THREADS",), role="output"),
        "blocks": Argument(dtype="uint8"),
    }
    specs = [exercise.spec for exercise in bundled_exercises()]
    texts = filter(
        None, map(cpp_starter, [*specs, dataclasses.replace(ADD.spec, arguments=awkward)])
    )
    includes, spaces = [], []
    for number, text in enumerate(texts):
        includes += [line for line in text.splitlines() if line.startswith("#include")]
        spaces.append(f"namespace starter{number} {{\n{text}}}")
    Path("all.cu").write_text("\n".join([*includes, *spaces, "int main() { }"]))
    ran = run("run", "all.cu")
    assert ran.returncode == 0 and len(spaces) > 30, ran.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "name, file, text",
    [
        ("transpose", "mine.cu", starters_of(find_exercise("transpose"))["cuda"].text()),
        ("vector-add", "mine.py", numba_starter(ADD.spec)),
    ],
    ids=["cuda", "numba"],
)
def test_a_starter_made_from_the_spec_fails_clearly(name, file, text, cuda_toolchain):
    Path(file).write_text(text)
    result = warpgrade.grade(name, file, device="virtual", seed=1)
    assert "TODO" in text and result.score == 0
    assert "Nothing was written to out" in result.tests[0].message
