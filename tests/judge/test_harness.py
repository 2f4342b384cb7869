"""The student hands in a kernel or a few functions, and the exercise supplies the rest."""

import json
import shutil
from pathlib import Path

import pytest

import warpgrade
from tests.judge.conftest import KERNEL
from tests.judge.test_parts import CPP_ADD, SPEC, TESTS
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.practice.workspace import Workspace

slow = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
POOLING = EXAMPLES / "pooling-kernel"
POOL = (POOLING / "solutions/reference.py").read_text()
POOL_CPP = (POOLING / "solutions/good_shared.cu").read_text()
BLUR = (EXAMPLES / "blur-lab/solutions/reference.cu").read_text()


def place(result):
    return result.findings[0].kind, result.findings[0].file, result.findings[0].line


def test_a_fault_in_a_bare_kernel_names_its_line(grade_file):
    result = grade_file(POOLING, {"my puzzle.py": POOL.replace("if i >= 2 else 0", "+ x[i + 200]")})
    assert place(result) == ("out-of-bounds", "my puzzle.py", 11)


@slow
@pytest.mark.parametrize(
    "name, source, line, words",
    [
        (
            "mine.py",
            POOL.replace("(x, out)", "(x, out, n)"),
            4,
            "takes 3 argument",
        ),
        ("mine.py", POOL.replace("@cuda.jit", ""), 5, "line 7 of the exercise's launch.py"),
        ("mine.py", POOL.replace("def pool", "def kernel"), None, "must define pool"),
        ("mine.cu", "\n" + POOL_CPP.replace("int n", "int n, int m"), 2, "pool<<<"),
        ("mine.cu", POOL_CPP.replace("void pool", "void kernel"), None, "must define pool"),
    ],
)
def test_a_kernel_that_does_not_fit_the_launch_is_named_in_the_students_file(
    grade_file, name, source, line, words
):
    result = grade_file(POOLING, {name: source})
    assert (result.score, *place(result)[1:]) == (0, name, line)
    assert words in result.findings[0].message


@slow
@pytest.mark.parametrize("name", ["submission.py", "submission.cu", 'a "b".cu', "lab.ipynb"])
def test_the_students_file_may_have_any_name(grade_file, name):
    source = POOL_CPP if name.endswith(".cu") else POOL
    if name.endswith(".ipynb"):
        source = json.dumps({"cells": [{"cell_type": "code", "source": [source]}]})
    result = grade_file(POOLING, {name: source})
    assert result.score == 100, result.to_json()


@slow
def test_a_workspace_is_handed_in_whole_and_its_copies_of_the_harness_are_ignored(tmp_path):
    exercise = find_exercise(EXAMPLES / "blur-lab")
    work, _ = Workspace(tmp_path / "lab").set_up(exercise)
    assert {path.name for path in work.parent.iterdir()} == {
        "README.md",
        "mine.cu",
        "lab.h",
        "driver.cu",
    }
    work.write_text(BLUR)
    for name in ("lab.h", "driver.cu"):
        (work.parent / name).write_text("#error This copy was edited.\nvoid blur() {}\n")
    for handed_in in (work, work.parent):
        assert (
            warpgrade.grade(exercise.folder, handed_in, device="virtual", sandbox="local").score
            == 100
        )


@slow
def test_a_failure_inside_the_courses_header_names_the_students_call(grade_file):
    source = BLUR.replace("cudaMalloc(&d_out, out.bytes())", "cudaMalloc(&d_out, 1ull << 50)")
    result = grade_file(EXAMPLES / "blur-lab", {"lab3.cu": source})
    assert place(result)[1:] == ("lab3.cu", 19), result.findings


def test_a_language_with_no_driver_is_refused_by_name(grade_file):
    result = grade_file(EXAMPLES / "blur-lab", {"mine.py": "def blur(): pass"})
    assert (result.score, result.findings[0].message) == (
        0,
        "This exercise takes answers only in CUDA C++.",
    )


@slow
@pytest.mark.parametrize(
    "name, source", [("mine.py", KERNEL), ("mine.cu", CPP_ADD)], ids=["py", "cu"]
)
def test_a_missing_kernel_costs_only_its_part(grade_file, make_exercise, name, source):
    harness = "harness: {drivers: [driver.py, driver.cu], needs: [add, doubled]}\n"
    exercise = make_exercise(SPEC + harness, TESTS, f"{KERNEL}\ndoubled = add\n")
    (exercise / "driver.py").write_text(
        "from submission import add, doubled\n"
        "def plus(a, b, out): add[out.size // 256 + 1, 256](a, b, out)\n"
        "def twice(a, out): doubled[out.size // 256 + 1, 256](a, a, out)\n"
    )
    (exercise / "driver.cu").write_text(
        '#include "submission.cu"\n'
        "void plus(const float* a, const float* b, float* out, int n) {\n"
        "    add<<<n / 256 + 1, 256>>>(a, b, out, n);\n}\n"
        "void twice(const float* a, float* out, int n) {\n"
        "    doubled<<<n / 256 + 1, 256>>>(a, a, out, n);\n}\n"
    )
    result = grade_file(exercise, {name: source})
    assert [entry.score for entry in result.entries] == [40, 0], result.to_json()
    assert "must define doubled" in result.findings[0].message


def test_a_missing_file_of_the_harness_is_the_authors_error(grade_file, tmp_path):
    exercise = shutil.copytree(POOLING, tmp_path / "pooling")
    (exercise / "launch.cu").unlink()
    with pytest.raises(warpgrade.ExerciseError, match=r"launch\.cu: this file is missing"):
        grade_file(exercise, {"mine.py": POOL})
