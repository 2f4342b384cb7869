"""A fault of the machine is no score, and a submission cannot make one."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.judge.test_tricks import CHANNELS
from tests.machine import lacking
from tests.sandbox.jobs import containers_of
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.judge.session.connection import Connection
from warpgrade.judge.session.processes import Session
from warpgrade.protocol.commands import Download
from warpgrade.report.html.page import html_report
from warpgrade.report.junit import junit_report
from warpgrade.sandbox.cleanup import session_members

slow = pytest.mark.slow


@pytest.fixture
def sessions(monkeypatch):
    """Those of this test, in the order that they started."""
    started, start = [], Session._start
    monkeypatch.setattr(Session, "_start", lambda *given: started.append(given[0]) or start(*given))
    return started


def at(step, action):
    return lambda now: action() if now == step else None


def kill_job(process, number):
    (job,) = session_members(process._supervisor.pid)
    os.kill(job, number)


def assert_no_score(result, words):
    assert (result.status, result.score) == ("error", None), result.to_json()
    assert words in result.error


def test_a_device_killed_from_outside(grade, sessions):
    kill = at("Test 2 of 3", lambda: kill_job(sessions[0].device_process, signal.SIGKILL))
    assert_no_score(grade("solve = honest", progress=kill), "a signal from outside")


@slow
def test_a_device_that_crashes_late_keeps_the_points_earned(grade, sessions):
    step = "Counting and modelling at the speed size"
    crash = at(step, lambda: kill_job(sessions[0].device_process, signal.SIGSEGV))
    result = grade("solve = honest", progress=crash)
    assert (result.score, result.findings[0].kind) == (60, "unsupported")


@slow
@pytest.mark.docker
@pytest.mark.parametrize("which", ["runner_process", "device_process"])
def test_a_container_that_goes(grade, sessions, docker_sandbox, which):
    def remove():
        container = getattr(sessions[0], which)._container
        container.client.kill(container.name)

    result = grade("solve = honest", sandbox="docker", progress=at("Test 2 of 3", remove))
    assert_no_score(result, "Docker has stopped")
    assert containers_of(docker_sandbox) == []


def test_docker_that_is_not_there(grade, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/gone.sock")
    assert_no_score(grade("solve = honest", sandbox="docker"), "Docker")


@slow
def test_a_full_disk(tmp_path):
    """The scratch folders go on a file system that has room for them, but not for the file."""
    script = 'mount -t tmpfs -o size=8k none "$TMPDIR" && echo mounted && exec "$@"'
    (tmp_path / "disk").mkdir()
    source = tmp_path / "mine.py"
    source.write_text(find_exercise("vector-add").reference.read_text() + "#" * 10_000)
    command = [sys.executable, "-m", "warpgrade", "grade", "vector-add", source, "--sandbox=none"]
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, "sh", *command],
        capture_output=True,
        text=True,
        env=os.environ | {"TMPDIR": str(tmp_path / "disk")},
    )
    if not done.stdout:
        lacking(f"needs user namespaces: {done.stderr}")
    assert (done.returncode, done.stdout) == (3, "mounted\n")
    assert "is full" in done.stderr


def test_a_failure_while_the_disk_is_full(grade, monkeypatch):
    full = list(os.statvfs(tempfile.gettempdir()))
    full[2:5] = 1000, 0, 0
    monkeypatch.setattr(os, "statvfs", lambda _: os.statvfs_result(full))
    assert_no_score(grade("raise OSError(28, 'No space left on device')"), "is full")


@slow
def test_a_result_that_cannot_be_written(tmp_path):
    (tmp_path / "mine.py").touch()
    command = [sys.executable, "-m", "warpgrade", "grade", "vector-add", tmp_path / "mine.py"]
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    with Path("/dev/full").open("w") as full:
        assert subprocess.run(command, stdout=full, env=buffered).returncode == 3


@slow
def test_a_card_that_corrupts_memory(grade, replace_card, monkeypatch):
    replace_card(card="t4")
    ask = Connection.device

    def corrupting(links, command):
        reply = ask(links, command)
        spoilt = isinstance(command, Download) and links._session.setup.request.card == "t4"
        return bytes(len(reply)) if spoilt else reply

    monkeypatch.setattr(Connection, "device", corrupting)
    assert_no_score(grade("solve = honest", device="cuda"), "bad state")


@slow
def test_failing_on_a_good_card_alone_is_the_submissions_fault(grade, replace_card):
    replace_card(card="t4")
    source = f"""{CHANNELS}
def solve(a, b, out):
    honest(a, a if "T4" in gpu.info.name and a.size == 1 else b, out)
    """
    assert grade(source, device="cuda").score == 40


# What a runner can say is its own choice, down to the bytes.
MISCHIEF = {
    "claiming a full disk": "raise OSError(28, 'No space left on device')",
    "raising the grader's error": "raise __import__('warpgrade').errors.GraderError('no card')",
    "ending its group": "os.killpg(0, 15)",
    "ending its supervisor": "os.kill(os.getppid(), 9)",
    "stopping itself": "os.kill(os.getpid(), 19)",
    "closing every descriptor": "os.closerange(0, 999); time.sleep(99)",
    "half a message to the judge": "os.write(judge.fileno(), b'1'); time.sleep(99)",
    "half a message to the device": "os.write(device.fileno(), b'\\xff\\0'); raise ValueError",
    "freeing the output": "gpu.send(cmd.Free(address(out)))",
    "an absurd finding": (
        "say((Finding('race', '\\0\\ud800' * 9999, 'error', 'mine.py', 2**63, -1),))"
    ),
    "an unknown finding": "say((Finding('error', ''),))",
    "host arrays unasked": "say(host_arrays=(messages.HostArray(b'', '?', (-1,)),))",
}
IMPORTS = """
import os, time
from warpgrade.findings import Finding, Place
def say(*fields, **more): judge.send(messages.Outcome(*fields, **more))
"""


@slow
@pytest.mark.parametrize("name", MISCHIEF)
def test_a_submission_cannot_escape_its_zero(grade, make_exercise, name):
    source = f"{CHANNELS}{IMPORTS}\ndef solve(a, b, out): {MISCHIEF[name]}"
    result = grade(source, make_exercise(more_spec="time_limit: 2"))
    assert (result.status, result.score) == ("failed", 0), result.error
    assert json.loads(result.to_json())["score"] == 0
    assert junit_report(result) and html_report(result)


@slow
def test_made_up_places_and_names_break_no_report(grade):
    result = grade(f"""{CHANNELS}{IMPORTS}
import dataclasses, itertools
places = itertools.cycle([Place("mine.py", 2**63), Place("\\ud800", 1), Place("mine.py", -5)])
gpu.code.running = lambda: next(places)
send = gpu.send
def renamed(command):
    if isinstance(command, cmd.Launch):
        command = dataclasses.replace(command, title="\\0\\ud800<b>" * 999)
    if isinstance(command, cmd.LoadModule):
        far = command.ptx.replace(b".loc\\t1 ", b".loc\\t1 9999")
        command = dataclasses.replace(command, ptx=far)
    return send(command)
gpu.send = renamed
def solve(a, b, out):
    for _ in range(3):
        a.copy_to_host()
        honest(a, b, out)
    """)
    assert result.correct, result.to_json()
    assert (junit_report(result) + html_report(result) + result.to_json()).encode()
