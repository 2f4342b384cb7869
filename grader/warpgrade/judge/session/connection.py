"""Talks to a running submission within its time limit, and decides whose fault a failure is."""

import contextlib
import dataclasses
import signal
import time
from collections.abc import Sequence
from typing import NoReturn

from warpgrade.device.backend import DEVICE_FAULT_STATUS
from warpgrade.device.client import CHANNEL_ERRORS, EXIT_SECONDS
from warpgrade.errors import GraderError
from warpgrade.findings import ERROR_KINDS, Fault, Finding
from warpgrade.judge.session.overtime import overtime
from warpgrade.judge.session.processes import RUNNER_LIMITS, Session
from warpgrade.languages import DEFAULT
from warpgrade.languages.schema import Language
from warpgrade.protocol import ChannelClosed, ProtocolError
from warpgrade.protocol.commands import Command, DeviceError, Reply
from warpgrade.protocol.control import Open, ReadLedger, Replay
from warpgrade.protocol.ledger import Ledger
from warpgrade.protocol.runner import Call, Load, Outcome, Overtime, TimeSpent
from warpgrade.sandbox.interface import (
    Activity,
    Ending,
    Limits,
    Process,
    describe_ending,
    stderr_tail,
)
from warpgrade.sandbox.supervised import REPORT_SECONDS
from warpgrade.toolchains.optional import Installable

# An idle device answers within milliseconds; one that takes this long is inside a kernel.
_IDLE_SECONDS = 2.0
# After its time limit, the runner has this long to say which line was running.
_GRACE_SECONDS = 0.5
_KERNEL = "A kernel"
_SIGNALS_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)

GARBLED = Finding(
    "rule", "Your program sent the grader something that is not an answer to its question."
)
_TOO_MUCH = Finding(
    "exception", "Your program made more launches and copies in one call than can be accounted for."
)
SAMPLE_SECONDS = 0.25
_ASLEEP_SAMPLE_SECONDS = 1.0
_MAX_GAP_SECONDS = 2.0
"""A longer gap between two samples means that the judge itself was held up."""


class Stopwatch:
    """A channel's deadline. It counts processor time, and time when every process is asleep.

    Waiting for a free core is not counted. Counting starts at the first sample, so a shorter
    exchange never queries the supervisors.
    """

    def __init__(self, processes: Sequence[Process], seconds: float) -> None:
        self._processes = processes
        self._left = seconds
        self._sampled_at = time.monotonic()
        self._interval = SAMPLE_SECONDS
        self._last: list[Activity] | None = None

    def __call__(self) -> float:
        if (gap := time.monotonic() - self._sampled_at) < self._interval:
            return self._interval - gap
        now = [process.activity() for process in self._processes]
        if self._last is not None:
            self._left -= charge(self._last, now, min(gap, _MAX_GAP_SECONDS))
        self._interval = next_interval(self._last, now, self._left)
        self._last, self._sampled_at = now, time.monotonic()
        if self._left <= 0:
            raise TimeoutError("the time limit has passed")
        return self._interval


def next_interval(
    before: Sequence[Activity] | None, after: Sequence[Activity], left: float
) -> float:
    """Sleeping processes are sampled less often, until their time is nearly up."""
    if before != after or any(activity.runnable for activity in after):
        return SAMPLE_SECONDS
    return min(max(left / 2, SAMPLE_SECONDS), _ASLEEP_SAMPLE_SECONDS)


def charge(before: Sequence[Activity], after: Sequence[Activity], wall_seconds: float) -> float:
    """How many seconds to count for the time between two samples."""
    pairs = list(zip(before, after, strict=True))
    worked = sum(max(new.processor_seconds - old.processor_seconds, 0) for old, new in pairs)
    if any(activity.runnable for activity in after):
        return worked
    queued = sum(max(new.queued_seconds - old.queued_seconds, 0) for old, new in pairs)
    return max(worked, wall_seconds - queued)


class Connection:
    def __init__(self, session: Session, seconds: float) -> None:
        self._session = session
        self.seconds = seconds
        """The time allowed for one exchange."""
        self.language = DEFAULT
        self.replayed: TimeSpent | None = None
        """The launches and copies that a replay would repeat."""

    def device(self, command: Command[Reply]) -> Reply:
        try:
            return self._session.device.execute(command, self._allow(self.seconds))
        except DeviceError as error:
            self._fail(Finding("exception", f"Your program left the device unusable: {error}"))
        except TimeoutError:
            spent = self.replayed if isinstance(command, Replay) else None
            self._fail_device(overtime(self.seconds, _KERNEL, spent=spent))
        except ProtocolError:
            self._fail_device(_TOO_MUCH)
        except ChannelClosed:
            self._device_ended()

    def runner(self, request: Load | Call) -> Outcome:
        process, deadline = self._session.runner_process, self._allow(self.seconds)
        try:
            self._session.runner.send(request, deadline)
            reply: Outcome | Overtime = self._session.runner.receive(Outcome | Overtime, deadline)
        except TimeoutError:
            reply = self._ask_what_runs()
        except ProtocolError:
            self._fail(GARBLED)
        except ChannelClosed:
            ending = process.wait(EXIT_SECONDS) or process.stop()
            killed = ending.code in (signal.SIGKILL, signal.SIGTERM)
            self._session.runner_killed = ending.cause == "signal" and killed
            self._fail(runner_ended(ending, RUNNER_LIMITS))
        if isinstance(reply, Overtime) and reply.is_compiling:
            self._fail(_endless_build(self.seconds, self.language))
        if isinstance(reply, Overtime):
            self._fail(_endless_host_code(self.seconds, self.language, reply), reply.spent)
        return reply

    def require_working_compiler(self, toolchain: Installable) -> None:
        """After a failure outside the submission, compile a sample in a runner that has none."""
        language = toolchain.language
        setup = dataclasses.replace(
            self._session.setup, request=Open(), languages=(language.name,), prove=True
        )
        try:
            with Session(self._session.sandbox, setup) as fresh:
                fresh.ready()
        except GraderError as error:
            reason = str(error).rpartition("CompilerFailed: ")[2].strip().rstrip(".")
            raise GraderError(
                f"{language.title} does not work in the sandbox: {reason}. "
                f"Run `{toolchain.command}` again."
            ) from error

    def end_runner(self) -> None:
        self._session.runner_process.stop()

    def _allow(self, seconds: float) -> Stopwatch:
        return Stopwatch((self._session.runner_process, self._session.device_process), seconds)

    def _ask_what_runs(self) -> Overtime:
        process = self._session.runner_process
        process.alarm()
        with contextlib.suppress(*CHANNEL_ERRORS):
            said: Overtime = self._session.runner.receive(
                Overtime, Stopwatch([process], _GRACE_SECONDS)
            )
            return said
        return Overtime(None)

    def _fail(self, symptom: Finding, spent: TimeSpent | None = None) -> NoReturn:
        """End the submission's run, with the cause that the device saw or else with `symptom`."""
        try:
            ledger = self._session.device.execute(ReadLedger(), self._allow(_IDLE_SECONDS))
        except TimeoutError:
            hang = overtime(self.seconds, _KERNEL, spent=spent)
            hang = dataclasses.replace(hang, file=symptom.file, line=symptom.line)
            self._fail_device(hang if symptom.kind == "hang" else symptom)
        except (DeviceError, ProtocolError):
            self._fail_device(symptom)
        except ChannelClosed:
            self._device_ended()
        self._fail_device(first_error(ledger) or symptom, ledger.findings)

    def _device_ended(self) -> NoReturn:
        # A device closes its channel only by exiting, so its supervisor will report.
        ending = self._session.device_process.wait(REPORT_SECONDS)
        if ending:
            raise_if_machines_fault(ending)
        self._fail_device(device_ended(ending, self._session.device_limits))

    def _fail_device(self, finding: Finding, seen: tuple[Finding, ...] = ()) -> NoReturn:
        self._session.close()
        if self._session.setup.request.kind == "cuda":
            # The fault is the submission's only if the card still works afterwards.
            with Session(self._session.sandbox, self._session.setup) as fresh:
                fresh.open_device()
        raise Fault(finding, fatal=True, among=seen)


def first_error(ledger: Ledger, outcome: Outcome | None = None) -> Finding | None:
    """The first error that the device saw, or else the runner's, which is often a symptom."""
    for finding in (*ledger.findings, *(outcome.findings if outcome else ())):
        if finding.severity == "error":
            return finding if finding.kind in ERROR_KINDS else GARBLED
    return None


def raise_if_machines_fault(ending: Ending) -> None:
    """A submission can crash the device process, but cannot signal it or set its status."""
    if ending.cause == "signal" and ending.code in _SIGNALS_FROM_OUTSIDE:
        raise GraderError(f"the device {describe_ending(ending)}, on a signal from outside.")
    if ending.cause == "exit" and ending.code == DEVICE_FAULT_STATUS:
        raise GraderError(stderr_tail(ending).removeprefix(": "))


def _endless_build(seconds: float, language: Language) -> Finding:
    return Finding(
        "compile-error",
        f"The compiler was still running after {seconds:g} seconds, so it was stopped. "
        f"{language.remedies.shorten_build}",
    )


def _endless_host_code(seconds: float, language: Language, said: Overtime) -> Finding:
    hang = overtime(seconds, f"Your {language.host_code}", said.place, said.spent)
    if said.place or not language.symbols.is_specialised:
        return hang
    # Inside a compiler's native code, the runner cannot say what it is doing.
    doubt = f"Or the compiler was at work. {language.remedies.shorten_build}"
    return dataclasses.replace(hang, message=f"{hang.message} {doubt}")


def runner_ended(ending: Ending, limits: Limits) -> Finding:
    if ending.cause == "stopped":
        return Finding("exception", "Your program closed its connection to the grader.")
    if ending.cause == "time":
        return overtime(limits.seconds, "Your program")
    reasons = {
        "memory": f"used more than the {limits.memory_bytes >> 20:,} MiB of host memory allowed",
        "processes": f"started more than the {limits.processes} threads and processes allowed",
        "output": f"printed more than the {limits.output_bytes >> 10:,} KiB allowed",
        "disk": f"wrote more than the {limits.scratch_bytes >> 20:,} MiB of files allowed",
    }
    if ending.cause in reasons:
        return Finding("exception", f"Your program {reasons[ending.cause]}, so it was stopped.")
    return Finding("exception", f"Your program {describe_ending(ending)} before it had finished.")


def device_ended(ending: Ending | None, limits: Limits) -> Finding:
    if ending and ending.cause == "time":
        return overtime(limits.seconds, _KERNEL)
    if ending and ending.cause == "memory":
        return Finding(
            "exception", "Your program used more device memory than the grader has for it."
        )
    return Finding(
        "unsupported",
        f"The device {describe_ending(ending)} while it ran your program{stderr_tail(ending)}\n"
        "If your program is ordinary CUDA, this is a bug in Warpgrade: tell your instructor.",
    )
