"""A device process for one script, and the account of what the script did on it."""

import contextlib
import dataclasses
import socket
from collections.abc import Iterator
from typing import Any, Literal

from warpgrade.device.client import DeviceClient, Failure
from warpgrade.errors import GraderError
from warpgrade.findings import Finding
from warpgrade.protocol import Channel, ChannelClosed, control
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import Command, DeviceError, Reply
from warpgrade.protocol.ledger import Entry
from warpgrade.sandbox import Job, Limits, Process, choose
from warpgrade.sandbox.gpu import card_may_be_present

Kind = Literal["virtual", "cuda"]
DeviceChoice = Literal["auto", "virtual", "cuda"]

# It is the user's own machine and their own script.
_NO_LIMITS = Limits(memory_bytes=2**46, processes=4096, seconds=30 * 86_400.0, scratch_bytes=2**34)
_COMMANDS_BETWEEN_READINGS = 1000
_LAST_WORDS_SECONDS = 2.0


class Bench:
    """A `Device` that reads the ledger as it goes, so an interrupt loses no finding."""

    def __init__(self, process: Process, judge: Channel, runner: Channel) -> None:
        self.on_card = False
        self.used = False
        self.entries: list[Entry] = []
        self._findings: dict[tuple[Any, ...], Finding] = {}
        self._process = process
        self._judge = judge
        self._control = DeviceClient(judge)
        self._program = DeviceClient(runner)
        self._unread = 0
        self._settings: control.Configure | None = None

    @property
    def findings(self) -> list[Finding]:
        return list(self._findings.values())

    def open(self, kind: Kind, settings: control.Configure, gpus: int) -> None:
        """Does not wait: the device starts up while the script is importing its libraries."""
        self._judge.send(control.Open(kind, devices=gpus))
        self._settings = settings
        self.on_card = kind == "cuda"

    def wait_until_open(self) -> None:
        if settings := self._settings:
            self._settings = None
            with self._reachable():
                reply = self._judge.receive(Failure | cmd.DeviceInfo)
                if isinstance(reply, Failure):
                    raise GraderError(reply.message)
                self._control.execute(settings)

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
            ledger = self._control.execute(control.ReadLedger())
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
            ending = self._process.wait(_LAST_WORDS_SECONDS) or self._process.stop()
            message = f"the device process ended ({ending.cause} {ending.code})\n{ending.output}"
            raise GraderError(message.strip()) from error


@contextlib.contextmanager
def start_bench(
    device: DeviceChoice, settings: control.Configure, gpus: int = 1
) -> Iterator[Bench]:
    with contextlib.ExitStack() as cleanup:
        if device == "cuda" or (device == "auto" and card_may_be_present()):
            bench = _start(cleanup, "cuda", settings)
            try:
                bench.wait_until_open()
            except GraderError:
                if device == "cuda":
                    raise
                bench = _start(cleanup, "virtual", settings)
        else:
            bench = _start(cleanup, "virtual", settings, gpus)
        yield bench


def _start(
    cleanup: contextlib.ExitStack, kind: Kind, settings: control.Configure, gpus: int = 1
) -> Bench:
    (judge, far_judge), (runner, far_runner) = socket.socketpair(), socket.socketpair()
    channels = Channel(cleanup.enter_context(judge)), Channel(cleanup.enter_context(runner))
    with far_judge, far_runner:
        sockets = {"judge": far_judge, "runner": far_runner}
        job = Job("warpgrade.device", sockets, _NO_LIMITS, kind == "cuda", kernel_cache=True)
        process = choose("none").start(job)
    cleanup.callback(process.stop)
    bench = Bench(process, *channels)
    bench.open(kind, settings, gpus)
    return bench
