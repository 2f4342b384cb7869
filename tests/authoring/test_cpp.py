"""Exercises whose reference, starter or solutions are in CUDA C++."""

import json
import shutil

import pytest

from warpgrade.authoring.mutation import cpp_mutants_of
from warpgrade.authoring.scaffold import write_scaffold
from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import find_exercise, solutions_of
from warpgrade.judge.offered import offered_languages


@pytest.fixture
def in_cpp(scale, edit):
    """The scaffold in C++, beside the one in Python, with a header for each of two files."""
    write_scaffold(folder := scale.with_name("scale-cpp"), "cuda")
    for name in ("exercise.yaml", "hidden_tests.py"):
        shutil.copy(scale / name, folder)
    for name, header in (("starter.cu", "given.h"), ("solutions/reference.cu", "secret.h")):
        edit(folder / name, "constexpr int THREADS = 256;", f'#include "{header}"')
        (folder / name).with_name(header).write_text("constexpr int THREADS = 256;\n")
    return folder


@pytest.fixture
def no_toolchain(tmp_path, monkeypatch):
    monkeypatch.setenv("WARPGRADE_TOOLCHAINS", str(tmp_path / "none"))


def test_only_the_kernels_of_a_file_are_mutated():
    mutants = cpp_mutants_of(
        "__global__ void k(float* a) {\n"
        '    printf("a[0] // }");  // a[1]\n'
        "    a[2] = 0;\n"
        "}\n"
        "void solve(float* a) { a[3] = 0; }\n"
    )
    assert [(it.line, it.signature.becomes) for it in mutants] == [(3, "a[2 + 1] = 0;")]


def test_a_cu_file_is_a_solution_only_if_it_defines_solve(scale):
    exercise, before = find_exercise(scale), solutions_of(find_exercise(scale))
    (scale / "solutions/kernels.cu").write_text("__global__ void k() { }")
    assert (solutions_of(exercise), offered_languages(exercise)) == (before, ["numba"])
    (scale / "solutions/good_cuda.cu").write_text("// Expected: slow\nvoid solve() { }")
    assert offered_languages(exercise) == ["numba"]
    (scale / "solutions/good_cuda.cu").write_text("void solve() { }")
    assert offered_languages(exercise) == ["numba", "cuda"]
    (scale / "solutions/kernels.cu").write_text("void solve() { }")
    with pytest.raises(ExerciseError, match="// Expected: slow"):
        solutions_of(exercise)


def test_the_references_header_is_part_of_the_exercise_and_a_starter_is_not(in_cpp):
    exercise = find_exercise(in_cpp)
    before = exercise.digest()
    (in_cpp / "starter.py").write_text("")
    assert exercise.digest() == before
    (in_cpp / "solutions/secret.h").write_text("constexpr int THREADS = 32;")
    assert exercise.digest() != before


@pytest.mark.slow
def test_verify_grades_and_mutates_cpp(in_cpp, command, cuda_toolchain):
    status, output = command("verify", in_cpp, "--strict", "--mutants", 2)
    assert status == 0, output
    for words in ("starter.cu fails", "wrong_no_guard.cu gets out-of-bounds, at line 9", "2 of 2"):
        assert words in output


@pytest.mark.slow
def test_a_pack_has_the_starters_header_and_needs_no_reference(
    in_cpp, command, cuda_toolchain, monkeypatch
):
    status, output = command("export", "student", in_cpp, "--out", "pack")
    assert status == 0, output
    monkeypatch.chdir("pack")
    assert json.loads(command("list", "--format", "json")[1])[0]["languages"] == ["cuda"]
    assert command("start", "scale-cpp")[0] == 0
    assert not list(in_cpp.parent.glob("pack/**/secret.h"))
    status, output = command("grade", "scale-cpp", "scale-cpp/mine.cu", "--device", "virtual")
    assert status == 1 and "Nothing was written to out" in output


@pytest.mark.slow
def test_without_the_toolchain_verify_says_what_it_left_out(scale, in_cpp, command, no_toolchain):
    shutil.copy(in_cpp / "solutions/wrong_no_guard.cu", scale / "solutions")
    status, output = command("verify", scale, "--strict", "--mutants", 0)
    assert status == 0, output
    assert "SKIPPED  wrong_no_guard.cu: CUDA C++ is not installed. Run `warpgrade" in output
    assert "With files that were not tried: scale." in output


@pytest.mark.slow
def test_without_the_toolchain_a_cpp_reference_is_the_graders_fault(
    scale, in_cpp, command, no_toolchain
):
    for arguments in (("verify", in_cpp), ("grade", in_cpp, scale / "solutions/reference.py")):
        status, output = command(*arguments)
        assert status == 3 and "warpgrade install cuda" in output
