"""`watch` in a terminal."""

import contextlib
import os
import pty
import select
import shutil
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest

from warpgrade.exercise.catalogue import find_exercise
from warpgrade.practice.progress import ProgressFile

ADD = find_exercise("vector-add")
WORK = Path("vector-add/mine.py")
PATIENCE = 120


class Terminal:
    def __init__(self, scratch, arguments):
        self.scratch, self.unread = scratch, ""
        self.ours, self.theirs = pty.openpty()
        self.settings = termios.tcgetattr(self.theirs)
        command = [sys.executable, "-m", "warpgrade", "watch", *map(str, arguments)]
        self.process = subprocess.Popen(
            [*command, "--device", "virtual"],
            preexec_fn=self._log_in,
            env=os.environ | {"TERM": "xterm", "COLUMNS": "100", "TMPDIR": str(scratch)},
        )

    def _log_in(self):
        os.login_tty(self.theirs)
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ignored, if pytest runs in the background.

    def read(self, deadline):
        assert time.monotonic() < deadline, self.unread
        if select.select([self.ours], [], [], 0.1)[0]:
            self.unread += os.read(self.ours, 4096).decode(errors="replace")

    def expect(self, words):
        deadline = time.monotonic() + PATIENCE
        while words not in self.unread:
            assert self.process.poll() is None, self.unread
            self.read(deadline)
        before, _, self.unread = self.unread.partition(words)
        return before

    def press(self, key):
        os.write(self.ours, key.encode())

    def ends_cleanly_with(self, status):
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None:
            self.read(deadline)
        assert self.process.returncode == status
        assert "Traceback" not in self.unread
        assert list(self.scratch.iterdir()) == []
        assert self.processes_left() == []
        assert termios.tcgetattr(self.theirs) == self.settings

    def processes_left(self):
        """A job's HOME is its scratch folder."""
        left = []
        for environment in Path("/proc").glob("[0-9]*/environ"):
            with contextlib.suppress(OSError):
                left += [environment] * (
                    f"HOME={self.scratch}".encode() in environment.read_bytes()
                )
        return left


@pytest.fixture
def watch(tmp_path_factory):
    terminals = []

    def start(*arguments):
        terminals.append(Terminal(tmp_path_factory.mktemp("scratch"), arguments))
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.ours)
        os.close(terminal.theirs)


def test_from_nothing_to_the_second_exercise(watch):
    terminal = watch("--sandbox", "local")
    assert "Score: 0 / 100" in terminal.expect("Watching vector-add/mine.py")
    terminal.press("h")
    terminal.expect("Hint 1 of 3")

    WORK.unlink()
    terminal.expect("Waiting for it to come back")
    shutil.copy(ADD.reference, "draft")
    Path("draft").replace(WORK)
    assert "Full marks" in terminal.expect("Press n")
    terminal.expect("Watching")
    terminal.press("n")
    assert "Score: 0 / 100" in terminal.expect("Watching ")

    progress = ProgressFile(pytest.fail).read()
    assert progress.passed(ADD.id)
    assert (
        Path(progress.latest, "mine.py").read_text()
        == find_exercise(progress.latest).starter.read_text()
    )
    terminal.press("q")
    terminal.ends_cleanly_with(0)


@pytest.fixture
def two_exercises(tmp_path, monkeypatch):
    (course := tmp_path / "course").mkdir()
    (course / "course.yaml").write_text("format: 1\n")
    for name in ("first", "second"):
        shutil.copytree(ADD.folder, course / name)
        shutil.copytree(ADD.solutions, course / name / "solutions")
    monkeypatch.setenv("WARPGRADE_COURSE", str(course))


@pytest.mark.slow
def test_work_that_turns_to_triton_goes_on_in_triton(watch, two_exercises, triton_environment):
    terminal = watch("first", "--sandbox", "local")
    terminal.expect("Watching first/mine.py")
    shutil.copy(ADD.solutions / "good_triton.py", "first/mine.py")
    assert "Full marks" in terminal.expect("Press n")
    terminal.expect("Watching")
    terminal.press("n")
    assert "Nothing was written" in terminal.expect("Watching second/mine.py")
    assert "@triton.jit" in Path("second/mine.py").read_text()
    terminal.press("q")
    terminal.ends_cleanly_with(0)


@pytest.mark.slow
def test_cpp_follows_its_header_and_goes_on_in_cpp(watch, two_exercises, cuda_toolchain):
    right = (ADD.solutions / "good_cuda.cu").read_text()
    Path("work.cu").write_text(f'#include "sizes.h"\n{right}')
    terminal = watch("first", "work.cu", "--sandbox", "local")
    assert "compile-error" in terminal.expect("Watching work.cu")
    Path("sizes.h").write_text("#pragma once")
    assert "Full marks" in terminal.expect("Press n")
    terminal.expect("Watching")
    terminal.press("n")
    assert "Nothing was written" in terminal.expect("Watching second/mine.cu")
    terminal.press("q")
    terminal.ends_cleanly_with(0)


@pytest.mark.parametrize(
    "moment, ending",
    [
        ("Test 1 of", signal.SIGINT),
        ("Watching", signal.SIGINT),
        pytest.param("Watching", signal.SIGTERM, marks=pytest.mark.slow),
    ],
)
def test_nothing_is_left_behind(watch, moment, ending):
    body = "pass" if moment == "Watching" else "import time; time.sleep(60)"
    Path("work.py").write_text(f"def solve(a, b, out): {body}")
    terminal = watch(ADD.id, "work.py", "--sandbox", "local")
    terminal.expect(moment)
    deadline = time.monotonic() + PATIENCE
    while len(list(terminal.scratch.iterdir())) < 2:
        terminal.read(deadline)
    assert terminal.processes_left()
    terminal.press("\x03") if ending == signal.SIGINT else terminal.process.send_signal(ending)
    terminal.ends_cleanly_with(130)


@pytest.mark.docker
@pytest.mark.slow
def test_prewarming_in_docker(watch, docker_sandbox):
    terminal = watch(ADD.id, "--sandbox", "docker")
    terminal.expect("Watching")
    shutil.copy(ADD.reference, WORK)
    assert "Sandbox: docker" in terminal.expect("Full marks")
    terminal.expect("Watching")
    terminal.press("q")
    terminal.ends_cleanly_with(0)


@pytest.mark.parametrize(
    "arguments, words",
    [([ADD.id, "absent.py"], "no such file"), ([ADD.starter], "Name the exercise first")],
)
def test_a_wrong_command_is_exit_2(run, arguments, words):
    done = run("watch", *arguments)
    assert done.returncode == 2
    assert words in done.stderr
