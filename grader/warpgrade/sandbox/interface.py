"""The interface that every sandbox offers to the judge and to a job."""

import functools
import json
import os
import signal
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

SOCKETS_VARIABLE = "WARPGRADE_SOCKETS"


class SandboxError(Exception):
    """A sandbox is unavailable or has failed. This is the grader's fault, never the student's."""


@dataclass(frozen=True)
class Limits:
    memory_bytes: int = 2 * 2**30
    processes: int = 64
    """Each thread counts as a process."""
    seconds: float = 600.0
    """Total processor time. This is a backstop behind the judge's own deadlines."""
    output_bytes: int = 2**20
    scratch_bytes: int = 256 * 2**20


@dataclass(frozen=True)
class Job:
    """A module of Warpgrade to run as `python -m`, in an empty scratch folder of its own."""

    module: str
    sockets: Mapping[str, socket.socket]
    """Passed to the process, which gets them from `inherited_sockets()`."""
    limits: Limits = Limits()
    gpu: bool = False
    secrets: tuple[Path, ...] = ()
    """Folders that the job must not read, besides the bundled course, which is always hidden."""
    kernel_cache: bool = False
    """Whether the job may read the cache of the virtual GPU's compiled instructions."""


@dataclass(frozen=True)
class Ending:
    cause: Literal["exit", "signal", "memory", "processes", "time", "output", "disk", "stopped"]
    """`stopped` means by `Process.stop`. `memory` to `disk` name the limit that was exceeded."""
    code: int = 0
    """The exit status or the signal's number."""
    output: str = ""
    """What the job wrote to stdout and stderr, cut to the output limit."""


@dataclass(frozen=True)
class Activity:
    """How much processor time a job has used and waited for since it started."""

    processor_seconds: float = 0.0
    queued_seconds: float = 0.0
    """Time spent waiting for a core. 0 if the kernel does not count it."""
    runnable: bool = False
    """Whether the job is running on a core or waiting for one."""


class Process(Protocol):
    """A running job. If the sandbox fails, the first call that notices raises `SandboxError`."""

    def wait(self, timeout: float) -> Ending | None:
        """Return how the job ended, or None if it is still running after `timeout` seconds."""

    def activity(self) -> Activity:
        """Measure the job. The figures are all zero once it has ended."""

    def alarm(self) -> None:
        """Send SIGALRM to the job."""

    def stop(self) -> Ending:
        """Kill the job and its children, and remove its files. Safe to call again."""


class Sandbox(Protocol):
    name: str

    def start(self, job: Job) -> Process:
        """Start the job. The caller may then close its own copies of the job's sockets."""


def describe_ending(ending: Ending | None) -> str:
    """Say how a process ended, in words that can follow "the process"."""
    if ending is None:
        return "stopped answering"
    if ending.cause == "signal":
        return f"crashed ({signal.strsignal(ending.code) or ending.code})"
    if ending.cause == "exit":
        return f"exited with status {ending.code}"
    return f"was stopped at its {ending.cause} limit"


def stderr_tail(ending: Ending | None) -> str:
    """End a sentence with a colon and the process's last line of output, or with a full stop."""
    lines = ending.output.strip().splitlines() if ending else []
    return f": {lines[-1][:500]}" if lines else "."


@functools.cache
def inherited_sockets() -> dict[str, socket.socket]:
    """In a job's own process, return the sockets of `Job.sockets` by name."""
    descriptors: dict[str, int] = json.loads(os.environ.pop(SOCKETS_VARIABLE))
    for descriptor in descriptors.values():
        os.set_inheritable(descriptor, False)
        os.set_blocking(descriptor, True)
    return {name: socket.socket(fileno=descriptor) for name, descriptor in descriptors.items()}
