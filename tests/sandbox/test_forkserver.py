"""A job that is forked from a template is as fresh, and as confined, as one that is not."""

import json
import os
import signal
import subprocess
import sys

import pytest

import warpgrade
from tests.service.harness.waiting import until
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.sandbox import forkserver, local
from warpgrade.sandbox.cleanup import _is_alive, session_members
from warpgrade.sandbox.supervisor.usage import children

REFERENCE = find_exercise("vector-add").reference
MODIFIES_NUMBA = """
import os, tempfile, numba
print(getattr(numba, "touched", "fresh"))
numba.touched = "touched"
assert tempfile.gettempdir() == os.environ["HOME"] == os.getcwd()
try:
    open(%r).close()
except OSError:
    print("hidden")
"""


def grade(path, **options):
    return warpgrade.grade("vector-add", path, device="virtual", sandbox="local", seed=5, **options)


def running():
    return forkserver._server._templates.values()


def templates():
    return {each._process.pid for each in running()}


def test_the_result_is_that_of_a_cold_start():
    wrong = REFERENCE.with_name("slow_one_block.py")
    options = ["--device", "virtual", "--sandbox", "local", "--seed", "5", "--format", "json"]
    command = [sys.executable, "-m", "warpgrade", "grade", "vector-add", wrong, *options]
    cold = subprocess.run(command, capture_output=True, check=False)
    assert (cold.returncode, json.loads(cold.stdout)) == (1, grade(wrong).to_dict())
    assert len(templates()) == len(forkserver.MODULES)


def test_nothing_passes_from_one_submission_to_the_next(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(REFERENCE.read_text() + MODIFIES_NUMBA % str(REFERENCE))
    for _ in range(2):
        result = grade(path)
        assert (result.status, result.printed.split()) == ("passed", ["fresh", "hidden"])


def test_a_template_that_was_killed_is_replaced():
    grade(REFERENCE)
    killed = templates()
    for pid in killed:
        os.kill(pid, signal.SIGKILL)
    assert [grade(REFERENCE).status for _ in range(2)] == ["passed"] * 2
    assert templates()
    assert templates().isdisjoint(killed)


@pytest.mark.parametrize("module", forkserver.MODULES)
def test_a_template_killed_during_a_grading_costs_no_points(module):
    def kill(step):
        if step.startswith("Test 2"):
            template = forkserver._server._templates[module]._process
            (supervisor,) = children(template.pid)
            template.kill()
            template.wait()
            until(lambda: not session_members(supervisor), "the supervisor to end its job")

    result = grade(REFERENCE, progress=kill)
    assert (result.status, result.score) == ("error", None)
    assert [grade(REFERENCE).status for _ in range(2)] == ["passed"] * 2


def test_a_supervisor_that_dies_before_it_takes_its_settings_is_reaped(monkeypatch):
    def fork_and_kill(*arguments):
        supervisor = forkserver.fork_supervisor(*arguments)
        os.kill(supervisor.pid, signal.SIGKILL)
        # Its socket closes as it dies.
        until(lambda: not _is_alive(supervisor.pid), "the supervisor to die")
        return supervisor

    monkeypatch.setattr(local, "fork_supervisor", fork_and_kill)
    result = grade(REFERENCE)
    assert (result.status, result.score) == ("error", None)
    assert {(each.jobs, *children(each._process.pid)) for each in running()} == {(0,)}


def test_a_template_keeps_no_child_once_a_grading_is_over():
    grade(REFERENCE)
    assert [children(pid) for pid in templates()] == [[], []]


def test_a_template_that_is_replaced_during_a_grading_lasts_until_its_end(monkeypatch, tmp_path):
    """Installing Triton beside a running worker replaces them, as a new cache folder does."""
    replaced = set()

    def grade_another(step):
        if step.startswith("Test 2"):
            replaced.update(templates())
            monkeypatch.setenv("WARPGRADE_CACHE", str(tmp_path))
            assert grade(REFERENCE).status == "passed"

    assert grade(REFERENCE, progress=grade_another).status == "passed"
    assert len(replaced) == len(forkserver.MODULES)
    assert replaced.isdisjoint(children(os.getpid()))
