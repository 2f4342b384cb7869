"""`warpgrade batch` from end to end. One real run is shared, since each costs seconds."""

import csv
import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from warpgrade.batch.folder import ResultsFolder
from warpgrade.exercise.catalogue import find_exercise

EXERCISE = find_exercise("vector-add")
RIGHT = EXERCISE.reference.read_text()
GRADEBOOK = "Username;Add two vectors\r\nada;{}\r\nbo;{}\r\nabsent;\r\n"
PRYING = """
for path in {paths!r}:
    try:
        if open(path).read():
            print("read", path)
    except OSError:
        pass
"""


class Course:
    """A class in a folder of libraries, which submissions could read if it were not hidden."""

    def __init__(self, root):
        self.root = root
        self.exercise, self.work, self.out = (root / name for name in ("add", "class", "out"))

    def batch(self, *options, **how):
        command = ["batch", self.exercise, self.work, "--out", self.out, "--jobs", 1, *options]
        return subprocess.run(
            [sys.executable, "-m", "warpgrade", *map(str, command)],
            capture_output=True,
            text=True,
            env={**os.environ, "LD_LIBRARY_PATH": str(self.root), "CUDA_VISIBLE_DEVICES": ""},
            **how,
        )

    def grades(self):
        with (self.out / "grades.csv").open(encoding="utf-8") as file:
            return {row["id"]: row for row in csv.DictReader(file)}

    def result(self, id):
        return json.loads((self.out / f"reports/{id}.json").read_text())


def graded(run):
    lines = [line for line in run.stderr.splitlines() if line.startswith("[")]
    return sorted(line.split(" ", 1)[1].rpartition(":")[0] for line in lines)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("first") / "lib")
    root = course.root
    shutil.copytree(EXERCISE.folder, course.exercise)
    shutil.copytree(EXERCISE.solutions, course.exercise / "solutions")
    (root / "libopen.so").write_text("not secret")
    (root / "book.csv").write_bytes(GRADEBOOK.format("", "").encode())
    pried = ("libopen.so", "class/ada.py", "book.csv", "out/.warpgrade/terms.json")
    course.work.mkdir()
    (course.work / "ada.py").write_text(RIGHT)
    (course.work / "bo.py").write_text(PRYING.format(paths=[str(root / name) for name in pried]))
    (course.work / "=cmd|calc.pdf").write_text("%PDF")
    course.run = course.batch("--gradebook", root / "book.csv")
    return course


@pytest.fixture
def course(first, tmp_path):
    """A copy of the course as the first run left it."""
    return Course(Path(shutil.copytree(first.root, tmp_path / "lib")))


def test_everyone_gets_a_score_and_a_report_from_one_seed(first):
    assert first.run.returncode == 0, first.run.stderr
    grades = first.grades()
    assert [list(row.values())[:5] for row in grades.values()] == [
        ["'=cmd|calc", "'=cmd|calc", "0", "100", "failed"],
        ["ada", "ada", "100", "100", "passed"],
        ["bo", "bo", "0", "100", "failed"],
    ]
    assert list(grades["ada"])[:5] == ["id", "name", "score", "max_score", "status"]
    assert "is a PDF" in grades["'=cmd|calc"]["note"]
    assert "Full marks" in (first.out / grades["ada"]["report"]).read_text()
    assert first.result("ada")["seed"] == first.result("bo")["seed"]
    assert 'href="reports/ada.html"' in (first.out / "class.html").read_text()


def test_the_gradebook_is_filled_in_a_copy(first):
    assert (first.out / "gradebook.csv").read_bytes() == GRADEBOOK.format(100, 0).encode()
    assert (first.root / "book.csv").read_bytes() == GRADEBOOK.format("", "").encode()
    assert "=cmd|calc: no row has this id or name" in first.run.stdout
    assert "absent (line 4)" in first.run.stdout


def test_no_submission_reads_another_or_the_results(first):
    assert first.result("bo")["printed"].split() == ["read", str(first.root / "libopen.so")]
    assert not any(path.stat().st_mode & 0o077 for path in (first.out, *first.out.rglob("*")))


def test_a_second_run_grades_nobody_and_mends_the_folder(course, first):
    (course.out / "reports/ada.html").unlink()
    (course.out / "grades.csv").unlink()
    (course.work / "bo.py").unlink()
    run = course.batch()
    assert (run.returncode, graded(run)) == (0, [])
    assert course.grades() == {id: row for id, row in first.grades().items() if id != "bo"}
    assert (course.out / "reports/ada.html").exists()
    assert not (course.out / "reports/bo.html").exists()
    assert not (course.out / "gradebook.csv").exists()


def test_only_a_changed_file_is_graded_again_with_the_same_seed(course, first):
    (course.work / "bo.py").write_text(RIGHT)
    run = course.batch()
    assert (run.returncode, graded(run)) == (0, ["bo"])
    assert course.grades()["bo"]["score"] == "100"
    assert course.result("bo")["seed"] == first.result("ada")["seed"]


def test_a_fault_of_the_grader_is_no_zero_and_costs_no_result(course, first):
    run = course.batch("--device", "cuda", "--gradebook", course.root / "book.csv")
    assert run.returncode == 3
    assert {(row["score"], row["status"]) for row in course.grades().values()} == {("", "error")}
    assert "no working NVIDIA card" in run.stdout
    assert (course.out / "gradebook.csv").read_bytes() == GRADEBOOK.format("", "").encode()
    again = course.batch()
    assert (again.returncode, graded(again), course.grades()) == (0, [], first.grades())


def test_a_disk_that_takes_no_more_loses_nothing(course, first):
    (course.out / "reports/ada.html").unlink()
    run = course.batch(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert run.returncode == 3
    assert "cannot write to" in run.stderr
    assert not (course.out / "reports/ada.html").exists()
    assert course.grades() == first.grades()


def test_a_second_batch_on_one_folder_is_turned_away(course):
    with ResultsFolder(course.out).locked():
        run = course.batch()
    assert run.returncode == 2
    assert "Another batch" in run.stderr


@pytest.mark.slow
def test_a_changed_exercise_grades_everyone_again(course):
    spec = course.exercise / "exercise.yaml"
    spec.write_text(spec.read_text().replace("points: 60", "points: 10"))
    run = course.batch()
    assert (run.returncode, len(graded(run))) == (0, 3)
    assert "the exercise changed" in run.stderr
    assert course.grades()["ada"]["score"] == "50"


@pytest.mark.slow
def test_cpp_has_no_score_until_its_toolchain_is_there(tmp_path, monkeypatch, cuda_toolchain):
    course = Course(tmp_path)
    course.exercise = EXERCISE.folder
    course.work.mkdir()
    shutil.copy(EXERCISE.solutions / "good_cuda.cu", course.work / "ada.cu")
    with monkeypatch.context() as patch:
        patch.setenv("WARPGRADE_TOOLCHAINS", str(tmp_path / "none"))
        run = course.batch()
    assert run.returncode == 3 and "warpgrade install cuda" in run.stdout + run.stderr
    assert course.grades()["ada"]["score"] == ""
    assert course.batch().returncode == 0
    assert (course.grades()["ada"]["score"], course.result("ada")["language"]) == ("100", "cuda")


@pytest.mark.slow
def test_a_class_may_mix_triton_and_numba(tmp_path, triton_environment):
    course = Course(tmp_path)
    course.exercise = EXERCISE.folder
    course.work.mkdir()
    right = (EXERCISE.solutions / "good_triton.py").read_text()
    for name, text in {"ada": right, "bo": right.replace("inside", "ok"), "cy": RIGHT}.items():
        (course.work / f"{name}.py").write_text(text)
    assert course.batch().returncode == 0
    results = [course.result(name) for name in ("ada", "bo", "cy")]
    assert [it["language"] for it in results] == ["triton", "triton", "numba"]
    assert {it["score"] for it in results} == {100}
    assert "mask=ok" in (course.out / "class.html").read_text(), "the copy is pointed out"
