"""A device process for one script, and the account of what the script did on it."""

import contextlib
import dataclasses
import socket
from collections.abc import Iterator
from typing import Any

from warpgrade.device.client import DeviceClient
from warpgrade.device.process import EXIT_SECONDS, DeviceProcess
from warpgrade.errors import GraderError
from warpgrade.findings import Finding
from warpgrade.protocol import Channel, ChannelClosed
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import Command, DeviceError, Reply
from warpgrade.protocol.control import Configure, DeviceChoice, DeviceKind, Open, ReadLedger
from warpgrade.protocol.ledger import Entry
from warpgrade.sandbox import Limits, choose
from warpgrade.sandbox.gpu import card_may_be_present

# It is the user's own machine and their own script.
_NO_LIMITS = Limits(memory_bytes=2**46, processes=4096, seconds=30 * 86_400.0, scratch_bytes=2**34)
_COMMANDS_BETWEEN_READINGS = 1000


class ScriptDevice:
    """A `Device` that reads the ledger as it goes, so an interrupt loses no finding."""

    def __init__(self, device: DeviceProcess, program: Channel, settings: Configure) -> None:
        self.on_card = device.on_card
        self.used = False
        self.entries: list[Entry] = []
        self._findings: dict[tuple[Any, ...], Finding] = {}
        self._device = device
        self._program = DeviceClient(program)
        self._unread = 0
        self._settings: Configure | None = settings
        """Until they have been sent. The device starts while the script imports its libraries."""

    @property
    def findings(self) -> list[Finding]:
        return list(self._findings.values())

    def wait_until_open(self) -> None:
        if settings := self._settings:
            self._settings = None
            self._device.open()
            with self._reachable():
                self._device.client.execute(settings)

    def execute(self, command: Command[Reply]) -> Reply:
        self.used = True
        self.wait_until_open()
        with self._reachable():
            try:
                reply = self._program.execute(command)
            except DeviceError:
                self.read_ledger()
                raise
            self._unread += 1
            eventful = isinstance(command, cmd.Launch | cmd.Transfer | cmd.LoadModule)
            if eventful or self._unread >= _COMMANDS_BETWEEN_READINGS:
                self.read_ledger()
            return reply

    def read_ledger(self) -> None:
        with self._reachable():
            ledger = self._device.client.execute(ReadLedger())
        self._unread = 0
        self.entries += ledger.entries
        for finding in ledger.findings:
            self.add(finding)

    def add(self, finding: Finding) -> None:
        """A kernel that is launched in a loop repeats its fault each time."""
        lines = frozenset((finding.line, finding.other_line))
        key = (finding.kind, finding.severity, finding.file, lines, finding.kernel)
        if first := self._findings.get(key):
            finding = dataclasses.replace(first, count=first.count + finding.count)
        self._findings[key] = finding

    @contextlib.contextmanager
    def _reachable(self) -> Iterator[None]:
        try:
            yield
        except ChannelClosed as error:
            ending = self._device.process.wait(EXIT_SECONDS) or self._device.process.stop()
            message = f"the device process ended ({ending.cause} {ending.code})\n{ending.output}"
            raise GraderError(message.strip()) from error


@contextlib.contextmanager
def start_device(
    choice: DeviceChoice, settings: Configure, gpus: int = 1
) -> Iterator[ScriptDevice]:
    with contextlib.ExitStack() as cleanup:
        if choice == "cuda" or (choice == "auto" and card_may_be_present()):
            device = _start(cleanup, "cuda", settings)
            try:
                device.wait_until_open()
            except GraderError:
                if choice == "cuda":
                    raise
                device = _start(cleanup, "virtual", settings)
        else:
            device = _start(cleanup, "virtual", settings, gpus)
        yield device


def _start(
    cleanup: contextlib.ExitStack, kind: DeviceKind, settings: Configure, gpus: int = 1
) -> ScriptDevice:
    program, far_end = socket.socketpair()
    channel = Channel(cleanup.enter_context(program))
    with far_end:
        device = DeviceProcess(choose("none"), Open(kind, devices=gpus), far_end, _NO_LIMITS)
    cleanup.callback(device.close)
    return ScriptDevice(device, channel, settings)
