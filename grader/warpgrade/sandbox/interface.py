"""What the judge needs of a sandbox."""

import signal
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol


class SandboxError(Exception):
    """A sandbox cannot be had or has broken: the grader's fault, never the student's."""


@dataclass(frozen=True)
class Limits:
    memory_bytes: int = 2 * 2**30
    processes: int = 64
    """Threads count too."""
    seconds: float = 600.0
    """Of processor time in all; a backstop behind the judge's own deadlines."""
    output_bytes: int = 2**20
    scratch_bytes: int = 256 * 2**20


@dataclass(frozen=True)
class Job:
    """A module of Warpgrade to run as `python -m`, in an empty scratch folder of its own."""

    module: str
    sockets: Mapping[str, socket.socket]
    """Handed to the process, which gets them from `child.inherited_sockets()`."""
    limits: Limits = Limits()
    gpu: bool = False
    secrets: tuple[Path, ...] = ()
    """Folders that it must not read wherever they lie, besides the bundled course."""
    kernel_cache: bool = False
    """Whether it may read the virtual GPU's compiled instructions."""


@dataclass(frozen=True)
class Ending:
    cause: Literal["exit", "signal", "memory", "processes", "time", "output", "disk", "stopped"]
    """`stopped` is by `Process.stop`; those from `memory` to `disk` are limits."""
    code: int = 0
    """The exit status or the signal's number."""
    output: str = ""
    """What it wrote to stdout and stderr, cut to the limit."""


@dataclass(frozen=True)
class Activity:
    processor_seconds: float = 0.0
    queued_seconds: float = 0.0
    """Spent waiting for a core, where the kernel counts that."""
    runnable: bool = False
    """Whether it is on a core now, or waiting for one."""


class Process(Protocol):
    """If the sandbox itself broke, the first call to find that out raises `SandboxError`."""

    def wait(self, timeout: float) -> Ending | None:
        """How it ended, or None if it is still running after `timeout` seconds."""

    def activity(self) -> Activity:
        """Since it started. One that has ended has none."""

    def alarm(self) -> None:
        """Send it SIGALRM."""

    def stop(self) -> Ending:
        """End it and all it started, and remove all it left. May be called again."""


class Sandbox(Protocol):
    name: str

    def start(self, job: Job) -> Process:
        """The caller may close its copies of the job's sockets once this returns."""


def describe_ending(ending: Ending | None) -> str:
    """How a process ended, as the rest of a sentence."""
    if ending is None:
        return "stopped answering"
    if ending.cause == "signal":
        return f"crashed ({signal.strsignal(ending.code) or ending.code})"
    if ending.cause == "exit":
        return f"exited with status {ending.code}"
    return f"was stopped at its {ending.cause} limit"


def stderr_tail(ending: Ending | None) -> str:
    """The last line that a process printed after a colon, or else a full stop."""
    lines = ending.output.strip().splitlines() if ending else []
    return f": {lines[-1][:500]}" if lines else "."
