"""Runs a piece of Python as a sandboxed job, and looks for what it left behind."""

import contextlib
import os
import socket
import tempfile
import textwrap
import time
from pathlib import Path

from warpgrade import paths
from warpgrade.sandbox import Job

PRELUDE = """
import os, signal, socket, sys, time

def attempt(action):
    try:
        action()
    except OSError:
        print("refused")
    else:
        print("allowed")
"""


def start(sandbox, source, sockets=None, **settings):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        job = Job("warpgrade.sandbox.run_source", {"source": theirs, **(sockets or {})}, **settings)
        process = sandbox.start(job)
        ours.sendall((PRELUDE + textwrap.dedent(source)).encode())
    return process


def run(sandbox, source, **settings):
    process = start(sandbox, source, **settings)
    try:
        ending = process.wait(120)
    finally:
        process.stop()
    assert ending, "the job never ended"
    return ending


def output_of(sandbox, source, **settings):
    ending = run(sandbox, source, **settings)
    assert (ending.cause, ending.code) == ("exit", 0), ending.output
    return ending.output.strip()


def outcomes(sandbox, *actions, **settings):
    """For each expression, whether it was "allowed" or "refused"."""
    source = "\n".join(f"attempt(lambda: {action})" for action in actions)
    return dict(zip(actions, output_of(sandbox, source, **settings).split(), strict=True))


def assert_refused(sandbox, *actions, **settings):
    assert outcomes(sandbox, *actions, **settings) == dict.fromkeys(actions, "refused")


def processes_named(name):
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            _, _, rest = (folder / "stat").read_text().partition(f"({name}) ")
            if rest and not rest.startswith("Z"):
                found.append(int(folder.name))
    return found


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[1])


def containers_of(sandbox, judge=None):
    if sandbox.name != "docker":
        return []
    from warpgrade.sandbox.docker.containers import OWNER_LABEL, connect

    with connect() as client:
        wanted = {"label": f"{OWNER_LABEL}={judge or os.getpid()}"}
        return [found["Id"] for found in client.containers(all=True, filters=wanted)]


def scratch_folders():
    """List the temporary folder, except for the cache, which a user with no home keeps there."""
    cache = paths.cache_folder("")
    return [entry for entry in Path(tempfile.gettempdir()).iterdir() if entry != cache]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.05)
