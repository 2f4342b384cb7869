import dataclasses
import fcntl
import json
import multiprocessing
import shutil
from pathlib import Path

import pytest

from warpgrade.exercise.catalogue import find_exercise
from warpgrade.paths import data_folder
from warpgrade.practice import progress
from warpgrade.practice.progress import ProgressFile, Record
from warpgrade.result import Device, Result

ADD = find_exercise("vector-add")
FILE = Path("/home/mine.py")


def result(score):
    status = "error" if score is None else "passed" if score == 100 else "failed"
    fixed = {"exercise": ADD.id, "max_score": 100, "seed": 1, "sandbox": "local"}
    device = Device("virtual", "")
    return Result(status=status, score=score, device=device, versions={}, hashes={}, **fixed)


@pytest.fixture
def told():
    return []


@pytest.fixture
def file(told, data):
    data.mkdir()
    return ProgressFile(told.append)


def test_the_best_score_and_full_marks_are_kept(file, told):
    for score in (60, 100, 0, None):
        file.record_result(ADD, result(score), FILE)
    assert file.read().of(ADD.id) == Record(passed=True, best_score=100, file=str(FILE))
    assert (file.read().latest, told) == (ADD.id, [])


def test_a_fault_of_the_grader_is_no_attempt(file):
    file.record_result(ADD, result(None), FILE)
    assert file.read().of(ADD.id).status == "new"


def test_a_folder_with_a_bundled_id_has_a_record_of_its_own(file):
    copy = find_exercise(shutil.copytree(ADD.folder, "course/vector-add"))
    file.record_result(copy, result(100), FILE)
    assert not file.read().passed(ADD.id)
    assert file.read().passed(str(copy.folder))


def test_the_folder_follows_xdg_unless_it_is_named(monkeypatch):
    monkeypatch.delenv("WARPGRADE_DATA")
    monkeypatch.setenv("XDG_DATA_HOME", "/x")
    assert data_folder() == Path("/x/warpgrade")
    monkeypatch.setenv("XDG_DATA_HOME", "")
    monkeypatch.setenv("HOME", "/h")
    assert data_folder() == Path("/h/.local/share/warpgrade")


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b'{"format": 1, "exer',
        b"\xff\xfe\x00",
        b"[]",
        b"[" * 100_000,
        b'{"format": "1", "exercises": {}}',
        b'{"format": 1, "exercises": {"relu": 3}}',
        b'{"format": 1, "exercises": {"relu": {"hints": -1}}}',
        b'{"format": 1, "exercises": {"relu": {"best_score": NaN}}}',
        b'{"format": 1, "exercises": {"relu": {"passed": "no"}}}',
    ],
    ids=lambda content: repr(content[-24:]),
)
def test_a_damaged_file_is_set_aside_and_never_lost(file, told, data, content):
    file.path.write_bytes(content)
    assert file.read().records == {}
    assert file.path.read_bytes() == content
    assert file.take_hint(ADD) == 1
    (aside,) = data.glob("*.damaged")
    assert aside.read_bytes() == content
    assert str(aside) in told[-1]


def test_a_newer_file_is_left_as_it_is(file, told):
    file.path.write_text(newer := '{"format": 2, "lessons": []}')
    assert file.take_hint(ADD) is None
    assert file.path.read_text() == newer
    assert "newer Warpgrade" in told[0]


def test_keys_of_a_later_release_are_carried_along(file):
    stored = {"format": 1, "exams": [1], "exercises": {ADD.id: {"stars": 3}}}
    file.path.write_text(json.dumps(stored))
    file.take_hint(ADD)
    stored = json.loads(file.path.read_text())
    assert (stored["exams"], stored["exercises"][ADD.id]["stars"]) == ([1], 3)


def test_a_lock_that_is_never_freed_holds_nobody_up(file, told, monkeypatch):
    monkeypatch.setattr(progress, "LOCK_SECONDS", 0.05)
    with file.path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert file.take_hint(ADD) is None
    assert "keeps it locked" in told[0]


def test_processes_that_write_at_once_lose_nothing(file, monkeypatch):
    monkeypatch.setattr(progress, "LOCK_SECONDS", 60)
    exercise = dataclasses.replace(ADD, spec=dataclasses.replace(ADD.spec, hints=("",) * 1000))
    fork = multiprocessing.get_context("fork")
    writers = [
        fork.Process(target=lambda: [file.take_hint(exercise) for _ in range(15)]) for _ in range(4)
    ]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert file.read().of(ADD.id).hints == 60
