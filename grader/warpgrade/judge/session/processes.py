"""A runner and a device, each in its sandbox, that have not yet been given a submission."""

import contextlib
import dataclasses
import socket
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from warpgrade.device.client import DeviceProcess, first_reply
from warpgrade.errors import GraderError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.languages import DEFAULT
from warpgrade.protocol import Channel
from warpgrade.protocol.commands import DeviceInfo
from warpgrade.protocol.control import DeviceKind, Open
from warpgrade.protocol.runner import Prepare, Ready
from warpgrade.runner.frontends.availability import languages_to_prepare
from warpgrade.sandbox.gpu import card_lock
from warpgrade.sandbox.interface import Job, Limits, Sandbox
from warpgrade.submission import Submission
from warpgrade.toolchains.optional import INSTALLABLE

MAX_RUNNER_REPLY_BYTES = 2**29
RUNNER_LIMITS = Limits()
# A CUDA context, and pinned staging buffers at the speed size, take host memory of their own.
DEVICE_LIMITS = {"virtual": Limits(), "cuda": Limits(memory_bytes=8 * 2**30)}


@dataclass(frozen=True)
class Setup:
    """How a session is started. Two unused sessions with equal setups are interchangeable."""

    request: Open
    secrets: tuple[Path, ...]
    """Folders that neither process may read."""
    languages: tuple[str, ...] = (DEFAULT.name,)
    """The frontends that the runner loads as it starts."""
    prove: bool = False
    """Whether it also compiles a sample, to show that its compiler works in this sandbox."""

    @classmethod
    def of(
        cls, exercise: Exercise, kind: DeviceKind, compute_capability: tuple[int, int] | None = None
    ) -> Self:
        spec = exercise.spec
        request = Open(kind, spec.card, spec.device_memory, compute_capability, spec.devices)
        return cls(request, (exercise.folder, exercise.solutions))

    def for_program(self, program: Submission) -> Self:
        languages = languages_to_prepare(program.program_files, program.main)
        return dataclasses.replace(self, languages=languages)


class Session:
    """Starting one returns at once, so its imports overlap with whatever the judge does next.

    A card is not touched until `ready`, which must be called under the card's lock. A context
    opened earlier would take memory from another grading, and on an exclusive card shut it out.
    """

    def __init__(self, sandbox: Sandbox, setup: Setup) -> None:
        self.sandbox = sandbox
        self.setup = setup
        self.device_limits = DEVICE_LIMITS[setup.request.kind]
        self.runner_killed = False
        """Whether the runner was ended by SIGKILL or SIGTERM, which may have come from outside."""
        self._info: DeviceInfo | None = None
        with contextlib.ExitStack() as cleanup:
            self._start(cleanup)
            self._cleanup = cleanup.pop_all()

    def _start(self, cleanup: contextlib.ExitStack) -> None:
        setup = self.setup
        to_runner, from_runner = socket.socketpair()
        runner_side, device_side = socket.socketpair()
        with from_runner, runner_side, device_side:
            self.runner = Channel(cleanup.enter_context(to_runner), MAX_RUNNER_REPLY_BYTES)
            self.runner.send(Prepare(setup.languages, setup.prove))
            sockets = {"judge": from_runner, "device": runner_side}
            job = Job("warpgrade.runner", sockets, RUNNER_LIMITS, secrets=setup.secrets)
            self.runner_process = self.sandbox.start(job)
            cleanup.callback(self.runner_process.stop)
            device = DeviceProcess(
                self.sandbox, setup.request, device_side, self.device_limits, setup.secrets
            )
            cleanup.callback(device.close)
        self.device, self.device_process = device.client, device.process
        self.open_device = device.open
        """Call this instead of `ready` for a session that will get no submission."""

    def ready(self) -> DeviceInfo:
        """Wait for both processes. No submission is involved yet, so any failure is ours."""
        if self._info is None:
            info = self.open_device()
            try:
                first_reply("runner", self.runner, Ready, self.runner_process)
            except GraderError:
                for name in INSTALLABLE.keys() & self.setup.languages:
                    INSTALLABLE[name].require_undamaged()  # That message names the repair.
                raise
            self._info = info
        elif self.runner_process.wait(0) or self.device_process.wait(0):
            raise GraderError("the runner or the device ended before it was given a submission.")
        return self._info

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def describe_card(sandbox: Sandbox, setup: Setup) -> DeviceInfo:
    """Open the card inside the sandbox, which runs a kernel on it, and release it again."""
    with card_lock(), Session(sandbox, setup) as session:
        return session.open_device()
