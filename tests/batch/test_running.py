"""What is refused before any grading, and what happens when a worker or the exercise misbehaves."""

import dataclasses
import os
import shutil
from pathlib import Path

import pytest

from tests.benchmarks.classes import children
from warpgrade.batch.folder import report_stems
from warpgrade.batch.grading import settings_for
from warpgrade.batch.running import BatchRequest, paths_to_hide, run_batch
from warpgrade.errors import ExerciseError, UsageError
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.paths import PACKAGE

EXERCISE = find_exercise("vector-add")
RIGHT = EXERCISE.reference.read_text()
# An answer of 13 kills the judge.
DEADLY_TESTS = """
import os
import numpy as np

def test_sum(run):
    ones = np.ones(4, np.float32)
    answer = run(a=ones, b=ones)
    try:
        answer.assert_close(out=ones * 13)
    except BaseException:
        return answer.assert_close(out=ones * 2)
    os.kill(os.getpid(), 9)
"""
# The first call after the marker appears has 13 elements, on which the submission's runner dies.
KILLING_TESTS = """
from pathlib import Path
import numpy as np

def test_sum(run):
    marker = Path({marker!r})
    ones = np.ones(13 if marker.exists() else 4, np.float32)
    marker.unlink(missing_ok=True)
    run(a=ones, b=ones).assert_close(out=ones * 2)
"""
DIES_ON_REQUEST = """
import os
add_up = solve

def solve(a, b, out):
    if out.size == 13:
        os.kill(os.getpid(), 9)
    add_up(a, b, out)
"""


class Listener:
    def __init__(self, on_begin=lambda: None):
        self.begin = lambda saved, total: on_begin()
        self.say = self.graded = lambda *_: None


@pytest.fixture
def batch(tmp_path):
    (tmp_path / "class").mkdir()
    (tmp_path / "class/bo.py").write_text(RIGHT)
    folder = shutil.copytree(EXERCISE.folder, tmp_path / "add")
    shutil.copytree(EXERCISE.solutions, folder / "solutions")
    spec = (folder / "exercise.yaml").read_text()
    (folder / "exercise.yaml").write_text(spec.partition("speed:")[0])
    (folder / "hidden_tests.py").write_text(DEADLY_TESTS)
    return BatchRequest(
        find_exercise(folder), tmp_path / "class", tmp_path / "out", "virtual", jobs=1
    )


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"out": "class"}, "a folder of their own"),
        ({"out": "add/results"}, "inside the exercise"),
        ({"out": "class/bo.py/results"}, "cannot hold the results"),
        ({"out": "mine"}, "nothing is overwritten"),
        ({"gradebook": "out/gradebook.csv"}, "would be overwritten"),
        ({"gradebook": "missing.csv"}, "No such file"),
    ],
)
def test_a_wrong_request_is_refused_first(batch, tmp_path, changes, message):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/grades.csv").write_text("mine")
    paths = {name: tmp_path / path for name, path in changes.items()}
    with pytest.raises(UsageError, match=message):
        run_batch(dataclasses.replace(batch, **paths), Listener())
    assert not batch.out.exists()


@pytest.mark.slow
def test_a_worker_that_dies_does_not_stop_the_class(batch):
    (batch.download / "ada.py").write_text(RIGHT.replace("a[i] + b[i]", "13"))
    inside = dataclasses.replace(batch, out=batch.download / "results")
    ada, bo = run_batch(inside, Listener()).grades
    assert (ada.score, ada.status, ada.note) == (None, "error", "the worker crashed (Killed).")
    assert (bo.score, bo.status) == (60, "passed")


@pytest.mark.slow
def test_midway_no_worker_shows_the_seed_and_a_changed_exercise_stops_the_batch(batch):
    shown = []

    def midway():
        (batch.exercise.folder / "data.txt").write_text("new")
        for pid in children(os.getpid()):
            shown.extend(
                Path(f"/proc/{pid}/{name}").read_bytes() for name in ("cmdline", "environ")
            )

    with pytest.raises(ExerciseError, match="changed during the batch"):
        run_batch(dataclasses.replace(batch, seed=987654321987), Listener(midway))
    assert b"warpgrade.batch.worker" in b"".join(shown)
    assert b"987654321987" not in b"".join(shown)
    assert not (batch.out / "grades.csv").exists()


def test_a_class_keeps_its_seed_and_device_unless_others_are_asked_for():
    fresh = settings_for(EXERCISE, None, None, "auto")
    saved = dataclasses.replace(fresh, device="cuda", device_name="H100")
    assert settings_for(EXERCISE, saved, None, "auto") == saved
    changed = settings_for(EXERCISE, saved, 0, "virtual")
    assert changed.changes_from(saved) == ["the seed", "the device"]
    assert changed.key_for("work") != saved.key_for("work")


def test_reports_have_safe_and_distinct_names():
    ids = ["1007", "Ada", "ada", "../x", "..", "a/b", "a b", "李" * 200]
    stems = report_stems(ids)
    assert stems["1007"] == "1007"
    assert len({stem.casefold() for stem in stems.values()}) == len(ids)
    assert all("/" not in s and s[0] != "." and len(s.encode()) < 240 for s in stems.values())


def test_a_folder_that_the_sandbox_needs_is_hidden_part_by_part(tmp_path):
    assert paths_to_hide(tmp_path, [tmp_path / "ada"]) == [tmp_path]
    assert paths_to_hide(PACKAGE.parent, [PACKAGE, PACKAGE.parent / "ada"]) == [
        PACKAGE.parent / "ada"
    ]


@pytest.mark.slow
@pytest.mark.parametrize("feedback", ["full", "minimal"])
def test_a_student_whose_runner_is_killed_is_graded_again(batch, tmp_path, feedback):
    folder, marker = batch.exercise.folder, tmp_path / "kill the next runner"
    with (folder / "exercise.yaml").open("a") as spec:
        spec.write(f"feedback: {feedback}\n")
    (folder / "hidden_tests.py").write_text(KILLING_TESTS.format(marker=str(marker)))
    (batch.download / "bo.py").write_text(RIGHT + DIES_ON_REQUEST)
    batch = dataclasses.replace(batch, exercise=find_exercise(folder))
    [bo] = run_batch(batch, Listener(marker.touch)).grades
    assert (bo.score, bo.status, marker.exists()) == (60, "passed", False)
