"""A prewarmed session changes how soon the verdict comes, and nothing else."""

import contextlib
import shutil
from pathlib import Path

import pytest

import warpgrade
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.judge.session import connection
from warpgrade.practice.prewarm import PrewarmedSessions
from warpgrade.practice.regrading import Regrader, Settings

ADD = find_exercise("vector-add")
FILE = Path("mine.py")


class CountedSessions(PrewarmedSessions):
    used = 0

    def take(self, sandbox, setup):
        waiting = list(self._waiting.values())
        session = super().take(sandbox, setup)
        self.used += session in waiting
        return session


@pytest.fixture
def sessions():
    with contextlib.closing(CountedSessions()) as sessions:
        yield sessions


@pytest.fixture
def regrade(sessions):
    regrader = Regrader(ADD, FILE, Settings("virtual", "local", seed=7), sessions)

    def save_and_grade(source, progress=lambda _: None):
        shutil.copy(source, FILE) if isinstance(source, Path) else FILE.write_text(source)
        return regrader.grade_latest(progress)

    return save_and_grade


@pytest.mark.parametrize(
    "name", ["wrong_no_guard.py", pytest.param("good_cuda_cpp.py", marks=pytest.mark.slow)]
)
def test_a_prewarmed_session_gives_the_result_of_a_cold_grading(regrade, sessions, name):
    regrade(ADD.solutions / name)
    sessions.replenish()
    warm = regrade(ADD.solutions / name)
    assert sessions.used == 1
    assert warm == warpgrade.grade(ADD.id, FILE, device="virtual", sandbox="local", seed=7)


@pytest.mark.slow
def test_nothing_of_one_grading_reaches_the_next(regrade, sessions):
    regrade("import cupy, builtins\nbuiltins.left = 1\ndef solve(a, b, out): pass")
    sessions.replenish()
    source = "import builtins\ndef solve(a, b, out): print(hasattr(builtins, 'left'), type(a))"
    printed = regrade(source).printed
    assert printed.startswith("False")
    assert "numba" in printed


@pytest.mark.slow
def test_a_prewarmed_session_that_has_ended_is_replaced(regrade, sessions):
    regrade("def")
    sessions.replenish()
    next(iter(sessions._waiting.values())).device_process.stop()
    assert (regrade(ADD.reference).score, sessions.used) == (100, 0)


def test_a_save_ends_a_grading_that_would_never_end(regrade, monkeypatch):
    steps = []
    monkeypatch.setattr(connection, "overtime", lambda *_, **__: steps.append("out of time"))

    def fix_it(step):
        steps.append(step)
        if step.startswith("Test 1 of") and steps.count(step) == 1:
            shutil.copy(ADD.reference, FILE)

    assert regrade("def solve(a, b, out):\n    while True: pass", fix_it).score == 100
    assert steps.count("Loading mine.py") == 2
    assert "out of time" not in steps
