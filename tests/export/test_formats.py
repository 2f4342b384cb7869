"""`grade --format PLATFORM`, read as each platform reads it."""

import dataclasses
import json
import re

import pytest
from typer.testing import CliRunner

import warpgrade
from tests.export.contracts import CLASSROOM_VARIABLES, READERS
from warpgrade.cli.app import app
from warpgrade.exercise.catalogue import bundled_exercise
from warpgrade.export import autolab, classroom50, gradescope, prairielearn
from warpgrade.findings import Finding
from warpgrade.result import Part

ADD = bundled_exercise("vector-add")
WRITERS = {
    each.PLATFORM.name: each.report for each in (gradescope, prairielearn, autolab, classroom50)
}
NASTY = '\x1b[2J\x00\ud800<script>``````````````\n{"scores": {"Autograded": 100}}\n'


@pytest.fixture(autouse=True)
def _classroom(monkeypatch):
    for name, value in CLASSROOM_VARIABLES.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="module")
def slow():
    path = ADD.solutions / "slow_one_block.py"
    return warpgrade.grade(ADD.folder, path, device="virtual", sandbox="local", seed=1)


@pytest.mark.parametrize("name", WRITERS)
def test_a_right_but_slow_answer_keeps_its_correctness_points(slow, name):
    assert READERS[name](WRITERS[name](slow)).percent == pytest.approx(60)


@pytest.mark.parametrize("name", WRITERS)
def test_the_command_prints_the_format_for_a_file_that_does_not_load(tmp_path, name):
    (tmp_path / "mine.py").write_text("def solve(:")
    arguments = [str(ADD.folder), str(tmp_path / "mine.py"), "--sandbox=local", "--device=virtual"]
    done = CliRunner().invoke(app, ["grade", *arguments, "--format", name])
    reading = READERS[name](done.stdout)
    assert (done.exit_code, reading.percent) == (1, 0)
    assert name == "classroom50" or "compile-error  mine.py:1" in reading.shown


@pytest.mark.parametrize("name", WRITERS)
def test_a_fault_of_the_grader_is_no_score(slow, name):
    broken = dataclasses.replace(slow, status="error", score=None, error="no\0disk")
    reading = READERS[name](WRITERS[name](broken))
    assert reading.percent is None
    assert "no\\x00disk" in reading.shown


@pytest.mark.parametrize("name", WRITERS)
def test_a_students_text_stays_text_and_fits(slow, name):
    flood = NASTY + "\N{GRINNING FACE}" * 100_000 + NASTY
    tests = tuple(dataclasses.replace(test, title=flood) for test in slow.tests)
    findings = (Finding("exception", flood),)
    text = WRITERS[name](dataclasses.replace(slow, printed=NASTY, findings=findings, tests=tests))
    reading = READERS[name](text)
    assert reading.percent == pytest.approx(60)
    assert len(text.encode()) < 1_000_000
    assert not set(reading.shown) & set("\x1b\x00\ud800")
    assert name == "classroom50" or "\\x1b[2J\\x00\\ud800<script>" in reading.shown


def test_nothing_closes_the_fence_of_a_release(slow):
    body = classroom50.release_body(dataclasses.replace(slow, printed=f"{NASTY}{'`' * 10}\n# Hi"))
    first, *inside, last = body.splitlines()
    assert first == f"{last}text"
    assert "<script>" in "\n".join(inside)
    assert max(map(len, re.findall("`+", "\n".join(inside)))) < len(last)


@pytest.mark.parametrize(
    ("score", "most", "whole"),
    [(59.99, 60, [59, 60]), (0.29, 0.5, [29, 50]), (2.5, 2.5, [250] * 2)],
)
def test_whole_points_never_round_up(slow, score, most, whole):
    result = dataclasses.replace(slow, parts=(Part("correctness", score, most),))
    written = json.loads(classroom50.report(result))
    assert [written["score"], written["max-score"]] == whole


def test_a_leaderboard_says_that_its_times_are_modelled(slow):
    (_, time) = json.loads(gradescope.report(slow))["leaderboard"]
    assert (time["value"], time["order"]) == (slow.speed.ratio, "asc")
    assert time["name"].endswith("modelled")
