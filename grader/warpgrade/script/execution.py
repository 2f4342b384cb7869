"""Runs a Python script or a `.cu` program on a device of its own, and gathers what went wrong."""

import builtins
import contextlib
import dataclasses
import os
import socket
import sys
import threading
import tokenize
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from warpgrade.advice import advise
from warpgrade.cache import prepare_folder
from warpgrade.device.client import EXIT_SECONDS, DeviceClient, DeviceProcess
from warpgrade.errors import GraderError, UsageError
from warpgrade.files import text_of
from warpgrade.findings import Fault, Finding, Place, finding_at
from warpgrade.languages import INCLUDED_SUFFIXES
from warpgrade.paths import cache_folder
from warpgrade.protocol import Channel, ChannelClosed
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import Command, DeviceError, Reply
from warpgrade.protocol.control import (
    Configure,
    DeviceChoice,
    Follow,
    HasFindings,
    Notice,
    Open,
    ReadLedger,
)
from warpgrade.protocol.ledger import Entry
from warpgrade.protocol.order import Order
from warpgrade.protocol.tracing import Thread, Trace
from warpgrade.runner import hooks
from warpgrade.runner.diagnosis import diagnose
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.frontends import availability
from warpgrade.runner.student import StudentCode
from warpgrade.sandbox import Limits, choose
from warpgrade.sandbox.gpu import card_may_be_present
from warpgrade.script.progress import ProgressLine
from warpgrade.submission.uncalled import blame_uncalled
from warpgrade.toolchains.cuda import SOURCE_SUFFIXES, Toolchain

if TYPE_CHECKING:
    from warpgrade.script.compiled import CommandLine

# The user runs their own script on their own machine, so these are too high ever to apply.
_NO_LIMITS = Limits(memory_bytes=2**46, processes=4096, seconds=30 * 86_400.0, scratch_bytes=2**34)
_MAX_UNREAD_COMMANDS = 1000
MAX_TRACED_VISITS = 3000
"""Once the traces have this many lines, later launches are not traced."""


class ScriptDevice:
    """A `Device` that reads the ledger as soon as it has news, so an interrupt loses nothing."""

    def __init__(self, device: DeviceProcess, program: Channel, settings: Configure) -> None:
        self.on_card = device.on_card
        self.used = False
        self.entries: list[Entry] = []
        self.followed: Thread | None = None
        """Set it before the first command. It is None again once there are enough traces."""
        self.traces: list[Trace] = []
        self._findings: dict[tuple[Any, ...], Finding] = {}
        self._device = device
        self._program = DeviceClient(program, self._take_notice)
        self._unread: list[cmd.Launch | None] = []
        """An item for each command since the ledger was read."""
        self._launch: cmd.Launch | None = None
        self._has_findings = False
        self._is_profiling = settings.counters
        self._progress = ProgressLine()
        self._settings: Configure | None = settings
        """Sent on first use, so that the device starts during the script's imports. Then None."""

    @property
    def findings(self) -> list[Finding]:
        return list(self._findings.values())

    @property
    def launches(self) -> tuple[Entry, ...]:
        """After an interrupt the device may be busy, so the unread ones come from the commands."""
        unread = (
            Entry(
                "launch",
                it.origin,
                kernel=it.title or it.kernel,
                grid=it.grid,
                block=it.block,
                device=it.device,
            )
            for it in self._unread
            if it
        )
        return (*(entry for entry in self.entries if entry.kind == "launch"), *unread)

    def wait_until_open(self) -> None:
        if settings := self._settings:
            self._settings = None
            self._device.open()
            with self._reporting_crash():
                self._device.client.execute(settings)
                self._read_traces()

    def execute(self, command: Command[Reply]) -> Reply:
        self.used, self._launch = True, command if isinstance(command, cmd.Launch) else None
        self.wait_until_open()
        try:
            reply = self._program.execute(command)
        except DeviceError:
            self.read_ledger()
            raise
        except ChannelClosed as error:
            raise self._crash() from error
        finally:
            if self._progress.is_shown:
                self._progress.erase()
        self._unread.append(self._launch)
        has_details = (self._is_profiling or self.followed) and self._launch
        if self._has_findings or has_details or len(self._unread) >= _MAX_UNREAD_COMMANDS:
            self.read_ledger()
        return reply

    def _take_notice(self, notice: Notice) -> None:
        if isinstance(notice, HasFindings):
            self._has_findings = True
        elif self._launch:
            self._progress.show(self._launch, notice)

    def read_ledger(self) -> None:
        with self._reporting_crash():
            ledger = self._device.client.execute(ReadLedger())
            self._read_traces()
        self._unread, self._has_findings = [], False
        self.entries += ledger.entries
        for finding in ledger.findings:
            self.add(finding)

    def _read_traces(self) -> None:
        if self.followed:
            self.traces += self._device.client.execute(Follow(self.followed))
            if sum(len(trace.visits) + 1 for trace in self.traces) >= MAX_TRACED_VISITS:
                self.followed = None
                self._device.client.execute(Follow(None))

    def add(self, finding: Finding) -> None:
        """Keep a finding. Repeats, as from a kernel launched in a loop, are merged and counted."""
        lines = frozenset((finding.line, finding.other_line))
        key = (finding.kind, finding.severity, finding.file, lines, finding.kernel)
        if first := self._findings.get(key):
            finding = dataclasses.replace(first, count=first.count + finding.count)
        self._findings[key] = finding

    def excuse(self, kind: str, place: Place) -> None:
        """Turn the findings of this kind at this line into advice."""
        for key, finding in self._findings.items():
            if (finding.kind, finding.file, finding.line) == (kind, place.file, place.line):
                self._findings[key] = replace(finding, severity="advice")

    @contextlib.contextmanager
    def _reporting_crash(self) -> Iterator[None]:
        try:
            yield
        except ChannelClosed as error:
            raise self._crash() from error

    def _crash(self) -> GraderError:
        ending = self._device.process.wait(EXIT_SECONDS) or self._device.process.stop()
        message = f"the device process ended ({ending.cause} {ending.code})\n{ending.output}"
        return GraderError(message.strip())


@contextlib.contextmanager
def start_device(
    choice: DeviceChoice, settings: Configure, gpus: int = 1, card: str | None = None
) -> Iterator[ScriptDevice]:
    virtual = Open("virtual", card or Open.card, devices=gpus, is_interactive=True)
    with contextlib.ExitStack() as cleanup:
        if choice == "cuda" or (choice == "auto" and card_may_be_present()):
            device = _start(cleanup, Open("cuda", is_interactive=True), settings)
            try:
                device.wait_until_open()
            except GraderError:
                if choice == "cuda":
                    raise
                device = _start(cleanup, virtual, settings)
        else:
            device = _start(cleanup, virtual, settings)
        yield device


def _start(cleanup: contextlib.ExitStack, request: Open, settings: Configure) -> ScriptDevice:
    program, far_end = socket.socketpair()
    channel = Channel(cleanup.enter_context(program))
    with far_end:
        device = DeviceProcess(choose("none"), request, far_end, _NO_LIMITS)
    cleanup.callback(device.close)
    return ScriptDevice(device, channel, settings)


@dataclass(frozen=True)
class HostRoutine:
    """A library routine that ran on the host, so it has no launch and no profile."""

    name: str
    place: Place | None


@dataclass(frozen=True)
class Run:
    findings: tuple[Finding, ...]
    launches: tuple[Entry, ...]
    on_host: tuple[HostRoutine, ...]
    files: dict[str, str]
    """The path of each of the student's files, by the name that findings give it."""
    on_card: bool
    interrupted: bool
    traces: tuple[Trace, ...] = ()
    is_trace_cut: bool = False
    """Whether the traces grew so long that any later launches have none."""

    @property
    def clean(self) -> bool:
        return all(finding.severity != "error" for finding in self.findings)


def run_script(
    script: Path,
    arguments: Sequence[str],
    choice: DeviceChoice,
    profile: bool,
    gpus: int = 1,
    compiler_options: Sequence[str] = (),
    seed: int | None = None,
    followed: Thread | None = None,
    card: str | None = None,
) -> Run:
    """Run the program. Call this only once in a process, since the libraries stay hooked."""
    if is_compiled := script.suffix.lower() in SOURCE_SUFFIXES:
        from warpgrade.script.compiled import CommandLine

        command = CommandLine.parse(script, arguments, compiler_options)
        Toolchain.installed()
    else:
        if compiler_options:
            raise UsageError("-I and -D are for a .cu program.")
        availability.require_usable_languages([script.read_text(errors="replace")])
    prepare_folder(cache_folder(""))
    code = StudentCode()
    code.add(script, str(script))
    on_host: dict[HostRoutine, None] = {}

    def note_on_host(name: str) -> None:
        on_host[HostRoutine(name, code.running())] = None

    settings = Configure(checks=True, counters=profile, order=None if seed is None else Order(seed))
    with start_device(choice, settings, gpus, card) as device:
        device.followed = followed
        if is_compiled:
            gpu = Forwarder(device, code)
        else:
            gpu = hooks.install(device, code, cache_folder, note_on_host)
        gpu.report, gpu.wants_checked_builds = device.add, not profile
        try:
            error = (
                _run_compiled(gpu, device, command) if is_compiled else _execute(script, arguments)
            )
            _collect_findings(gpu, device, error)
            interrupted = False
        except KeyboardInterrupt:
            interrupted = True
        finally:
            gpu.close()
    files = {name: path for path, name in code.files.items()}
    faults = (_with_uncalled_blamed(finding, files) for finding in device.findings)
    # A routine on the host has its operands copied there and back, which a card would not do.
    hosted = {routine.place for routine in on_host}
    own = [
        entry for entry in device.entries if entry.kind == "launch" or entry.origin not in hosted
    ]
    findings = (*faults, *(advise(own) if profile else ()))
    launches = device.launches
    traced = tuple(device.traces), device.followed != followed
    return Run(findings, launches, tuple(on_host), files, device.on_card, interrupted, *traced)


def read_source(path: str) -> str:
    try:
        if path.lower().endswith(INCLUDED_SUFFIXES):
            return text_of(Path(path))
        with tokenize.open(path) as file:
            return file.read()
    except (OSError, SyntaxError, ValueError):
        return ""


def _with_uncalled_blamed(finding: Finding, files: dict[str, str]) -> Finding:
    path = files.get(finding.file or "") if finding.kind == "race" else None
    return blame_uncalled(finding, read_source(path)) if path else finding


def _run_compiled(gpu: Forwarder, device: ScriptDevice, command: "CommandLine") -> Exception | None:
    from warpgrade.script.compiled import run_compiled

    try:
        for kind, place in run_compiled(gpu, command, device.on_card):
            device.excuse(kind, place)
    except (Fault, DeviceError) as error:  # Managed memory may be touched after a card's fault.
        return error
    return None


def _execute(script: Path, arguments: Sequence[str]) -> BaseException | None:
    """Run the script as `__main__`, and return the exception that ended it, if any."""
    path = os.path.abspath(script)  # noqa: PTH100 (as `StudentCode` spells it)
    module = ModuleType("__main__")
    vars(module).update(__file__=path, __builtins__=builtins)
    sys.modules["__main__"] = module
    sys.argv = [str(script), *arguments]
    sys.path.insert(0, str(script.resolve().parent))
    try:
        exec(compile(script.read_bytes(), path, "exec"), vars(module))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return None if isinstance(error, SystemExit) and error.code in (0, None) else error
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()
    return None


def _collect_findings(gpu: Forwarder, device: ScriptDevice, error: BaseException | None) -> None:
    if gpu.fatal_error:
        raise gpu.fatal_error
    availability.require_working_language(availability.failed_import(error))
    failure = diagnose(error, gpu) if error else None
    if not failure and (race := gpu.order.unawaited_download()):
        device.add(replace(race, severity="advice"))
    if device.used:
        try:
            gpu.synchronize()
        except DeviceError as late:
            failure = failure or finding_at(None, "exception", f"{late.code}: {late}")
        device.read_ledger()
    # After a fault on the device, a failed assertion or a CUDA error is only its symptom.
    if failure and (
        failure.kind == "compile-error" or all(f.severity != "error" for f in device.findings)
    ):
        device.add(failure)
