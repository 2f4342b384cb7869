"""However a grading ends, no process, folder or container is left."""

import os
import pickle
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.sandbox import jobs
from warpgrade.sandbox import SandboxError

JUDGE = """
import pickle, sys, time
from tests.sandbox import jobs

sandbox, source = pickle.load(sys.stdin.buffer)
process = jobs.start(sandbox, source)
time.sleep(600)
"""


@pytest.fixture
def name():
    return f"job{os.urandom(5).hex()}"


def lingering(name):
    """A job that makes awkward folders, and an orphan that tries to become a daemon."""
    return f"""
        import ctypes
        os.mkdir("closed", 0o500)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if os.fork() == 0:
            attempt(os.setsid)
            if os.fork():
                os._exit(0)
        ctypes.CDLL(None).prctl(15, {name.encode()})
        time.sleep(600)
    """


def wait_until_running(name):
    jobs.eventually(lambda: len(jobs.processes_named(name)) == 2)


def left_behind(sandbox, name, judge=None):
    containers = jobs.containers_of(sandbox, judge)
    return jobs.processes_named(name) + jobs.scratch_folders() + containers


def test_sockets_arrive_by_name_and_close_with_the_job(any_sandbox):
    source = """
        from warpgrade.sandbox.interface import inherited_sockets
        link = inherited_sockets()["judge"]
        link.sendall(link.recv(4).upper())
    """
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            process = jobs.start(any_sandbox, source, {"judge": theirs})
        ours.settimeout(60)
        ours.sendall(b"ping")
        assert (ours.recv(4), ours.recv(4)) == (b"PING", b"")
    assert process.wait(60) == process.stop()


def test_stopping_leaves_nothing(any_sandbox, name):
    process = jobs.start(any_sandbox, lingering(name))
    wait_until_running(name)
    assert process.wait(0.01) is None
    assert process.stop().cause == "stopped"
    assert left_behind(any_sandbox, name) == []
    assert process.stop() == process.wait(0)


def test_stopping_at_once_leaves_nothing(any_sandbox, name):
    assert jobs.start(any_sandbox, lingering(name)).stop().cause == "stopped"
    assert left_behind(any_sandbox, name) == []


def test_folders_nested_past_any_path_are_removed(any_sandbox, name):
    jobs.run(any_sandbox, "for _ in range(3000): os.mkdir('deep'); os.chdir('deep')")
    assert left_behind(any_sandbox, name) == []


@pytest.mark.parametrize("fatal_signal", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_the_judges_death_leaves_nothing(any_sandbox, name, fatal_signal):
    with subprocess.Popen(
        [sys.executable, "-c", JUDGE],
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=Path(__file__).parents[2],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as judge:
        try:
            judge.stdin.write(pickle.dumps((any_sandbox, lingering(name))))
            judge.stdin.close()
            wait_until_running(name)
        finally:
            os.killpg(judge.pid, fatal_signal)
    jobs.eventually(lambda: not left_behind(any_sandbox, name, judge.pid))


def test_a_killed_supervisor_is_the_graders_fault_and_leaves_nothing(sandbox, name):
    process = jobs.start(sandbox, lingering(name))
    wait_until_running(name)
    (job,) = (pid for pid in jobs.processes_named(name) if os.getpgid(pid) == pid)
    os.kill(jobs.parent_of(job), signal.SIGKILL)
    with pytest.raises(SandboxError):
        process.wait(60)
    assert process.stop().cause == "stopped"
    jobs.eventually(lambda: not left_behind(sandbox, name))
