"""A runner and a device, each in its sandbox, that have not yet been given a submission."""

import contextlib
import socket
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Any, Literal, Self

from warpgrade.device.client import DeviceClient, Failure
from warpgrade.device.cuda.lock import card_lock
from warpgrade.errors import GraderError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.judge.faults import describe, stderr_tail
from warpgrade.protocol import Channel, ChannelClosed, ProtocolError
from warpgrade.protocol.commands import DeviceInfo
from warpgrade.protocol.control import Open
from warpgrade.protocol.runner import Ready
from warpgrade.sandbox.interface import Job, Limits, Process, Sandbox

START_SECONDS = 180.0
EXIT_SECONDS = 3.0
"""How long a process that has hung up is given to show how it ended."""
MAX_RUNNER_REPLY_BYTES = 2**29

CHANNEL_ERRORS = (ChannelClosed, ProtocolError, TimeoutError)
RUNNER_LIMITS = Limits()
# A CUDA context and pinned staging for the speed size take host memory of their own.
DEVICE_LIMITS = {"virtual": Limits(), "cuda": Limits(memory_bytes=8 * 2**30)}


@dataclass(frozen=True)
class Setup:
    """All that tells one session from another, so a spare can serve any equal setup."""

    request: Open
    secrets: tuple[Path, ...]

    @classmethod
    def of(
        cls,
        exercise: Exercise,
        kind: Literal["virtual", "cuda"],
        compute_capability: tuple[int, int] | None = None,
    ) -> Self:
        spec = exercise.spec
        request = Open(kind, spec.card, spec.device_memory, compute_capability, spec.devices)
        return cls(request, (exercise.folder, exercise.solutions))


class Session:
    """Starting one returns at once, so its imports overlap with whatever the judge does next.

    A card is left alone until `ready`, which must be called under the card's lock: a context that
    waited would take memory from another grading, and on an exclusive card would shut it out.
    """

    def __init__(self, sandbox: Sandbox, setup: Setup) -> None:
        self.sandbox = sandbox
        self.setup = setup
        self.device_limits = DEVICE_LIMITS[setup.request.kind]
        self._info: DeviceInfo | None = None
        with contextlib.ExitStack() as cleanup:
            self._start(cleanup)
            self._cleanup = cleanup.pop_all()

    def _start(self, cleanup: contextlib.ExitStack) -> None:
        to_runner, from_runner = socket.socketpair()
        to_device, from_device = socket.socketpair()
        runner_side, device_side = socket.socketpair()
        self.runner = Channel(cleanup.enter_context(to_runner), MAX_RUNNER_REPLY_BYTES)
        self._device_channel = Channel(cleanup.enter_context(to_device))
        self.device = DeviceClient(self._device_channel)
        secrets, on_card = self.setup.secrets, self.setup.request.kind == "cuda"
        if not on_card:
            self._device_channel.send(self.setup.request)
        with from_runner, from_device, runner_side, device_side:
            sockets = {"judge": from_runner, "device": runner_side}
            job = Job("warpgrade.runner", sockets, RUNNER_LIMITS, secrets=secrets)
            self.runner_process = self.sandbox.start(job)
            cleanup.callback(self.runner_process.stop)
            sockets = {"judge": from_device, "runner": device_side}
            job = Job("warpgrade.device", sockets, self.device_limits, on_card, secrets, True)
            self.device_process = self.sandbox.start(job)
            cleanup.callback(self.device_process.stop)

    def ready(self) -> DeviceInfo:
        """Wait for both processes. No submission is involved yet, so any failure is ours."""
        if self._info is None:
            info = self.open_device()
            _first_word("runner", self.runner, Ready, self.runner_process)
            self._info = info
        elif self.runner_process.wait(0) or self.device_process.wait(0):
            raise GraderError("the runner or the device ended before it was given a submission.")
        return self._info

    def open_device(self) -> DeviceInfo:
        """In place of `ready`, for a session that will get no submission."""
        if self.setup.request.kind == "cuda":
            with contextlib.suppress(ChannelClosed):  # How it ended is found out below.
                self._device_channel.send(self.setup.request)
        reply: Failure | DeviceInfo = _first_word(
            "device", self._device_channel, Failure | DeviceInfo, self.device_process
        )
        if isinstance(reply, Failure):
            raise GraderError(reply.message)
        return reply

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self.close()


def describe_card(sandbox: Sandbox, setup: Setup) -> DeviceInfo:
    """Open the card inside the sandbox, which runs a kernel on it, and let it go again."""
    with card_lock(), Session(sandbox, setup) as session:
        return session.open_device()


def _first_word(name: str, channel: Channel, expected: object, process: Process) -> Any:
    try:
        return channel.receive(expected, START_SECONDS)
    except CHANNEL_ERRORS as error:
        ending = process.wait(EXIT_SECONDS)
        raise GraderError(
            f"the {name} {describe(ending)} as it started{stderr_tail(ending)}"
        ) from error
