"""A lesson shows its code in the student's language."""

import re

import pytest

import warpgrade
from warpgrade.exercise.catalogue import bundled_exercise, bundled_exercises
from warpgrade.exercise.lessons import lesson_in
from warpgrade.judge.offered import starters_of
from warpgrade.practice.workspace import Workspace

LESSON = """\
Edit `mine.py`.
<!-- numba -->
Python.
<!-- cuda -->
C++.
<!-- numba, cuda -->
Threads.
<!-- all -->
<!-- A remark. -->
Done.
"""


@pytest.mark.parametrize(
    "language, expected",
    [
        ("numba", "Edit `mine.py`. Python. Threads."),
        ("cuda", "Edit `mine.cu`. C++. Threads."),
        ("triton", "Edit `mine.py`. Python. Threads."),
        (None, "Edit `mine.py`. Python. Threads."),
    ],
)
def test_each_language_gets_its_own_passages(language, expected):
    assert " ".join(lesson_in(language, LESSON).split()) == f"{expected} <!-- A remark. --> Done."


def test_start_writes_the_lesson_anew_for_another_language_unless_it_was_edited(tmp_path):
    exercise, workspace = bundled_exercise("vector-add"), Workspace(tmp_path)
    workspace.set_up(exercise)
    assert "cuda.grid(1)" in workspace.lesson.read_text()
    workspace.set_up(exercise, "cuda")
    assert "<<<" in workspace.lesson.read_text() and "cuda.grid" not in workspace.lesson.read_text()
    workspace.set_up(exercise)
    assert "<<<" in workspace.lesson.read_text()
    workspace.lesson.write_text(notes := f"{workspace.lesson.read_text()}My notes.")
    workspace.set_up(exercise, "numba")
    assert workspace.lesson.read_text() == notes


@pytest.mark.parametrize("exercise", bundled_exercises(), ids=lambda it: it.id)
def test_a_lesson_names_only_files_that_start_writes(exercise, tmp_path):
    for language in starters_of(exercise):
        workspace = Workspace(tmp_path / language)
        workspace.set_up(exercise, language)
        named = re.findall(r"\b\w+\.(?:py|cu|cuh|h|yaml|svg)\b(?!>)", workspace.lesson.read_text())
        assert set(named) <= {it.name for it in workspace.folder.iterdir()}


@pytest.mark.slow
def test_the_three_kernels_side_by_side_get_full_marks(
    tmp_path, pytestconfig, cuda_toolchain, triton_environment
):
    page = (pytestconfig.rootpath / "docs/students/languages.md").read_text()
    results = []
    for kind, code in re.findall(r"```(python|cpp)\n(.*?)```", page, re.DOTALL):
        (path := tmp_path / ("mine.cu" if kind == "cpp" else "mine.py")).write_text(code)
        results.append(warpgrade.grade("vector-add", path, device="virtual", sandbox="local"))
    assert [(it.language, it.score) for it in results] == [
        ("numba", 100),
        ("cuda", 100),
        ("triton", 100),
    ]
