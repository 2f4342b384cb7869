"""A device process for one script, and the record of what the script did on it."""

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

# The user runs their own script on their own machine, so these are too high ever to apply.
_NO_LIMITS = Limits(memory_bytes=2**46, processes=4096, seconds=30 * 86_400.0, scratch_bytes=2**34)
_MAX_UNREAD_COMMANDS = 1000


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
        """Sent on first use, so that the device starts during the script's imports. Then None."""

    @property
    def findings(self) -> list[Finding]:
        return list(self._findings.values())

    def wait_until_open(self) -> None:
        if settings := self._settings:
            self._settings = None
            self._device.open()
            with self._reporting_crash():
                self._device.client.execute(settings)

    def execute(self, command: Command[Reply]) -> Reply:
        self.used = True
        self.wait_until_open()
        with self._reporting_crash():
            try:
                reply = self._program.execute(command)
            except DeviceError:
                self.read_ledger()
                raise
            self._unread += 1
            may_have_findings = isinstance(command, cmd.Launch | cmd.Transfer | cmd.LoadModule)
            if may_have_findings or self._unread >= _MAX_UNREAD_COMMANDS:
                self.read_ledger()
            return reply

    def read_ledger(self) -> None:
        with self._reporting_crash():
            ledger = self._device.client.execute(ReadLedger())
        self._unread = 0
        self.entries += ledger.entries
        for finding in ledger.findings:
            self.add(finding)

    def add(self, finding: Finding) -> None:
        """Keep a finding. Repeats, as from a kernel launched in a loop, are merged and counted."""
        lines = frozenset((finding.line, finding.other_line))
        key = (finding.kind, finding.severity, finding.file, lines, finding.kernel)
        if first := self._findings.get(key):
            finding = dataclasses.replace(first, count=first.count + finding.count)
        self._findings[key] = finding

    @contextlib.contextmanager
    def _reporting_crash(self) -> Iterator[None]:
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
