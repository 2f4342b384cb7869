"""Talking to a session once a submission is on it, when any exchange may end in its fault."""

import contextlib
import dataclasses
from typing import NoReturn

from warpgrade.findings import ERROR_KINDS, Fault, Finding, Place
from warpgrade.judge import faults
from warpgrade.judge.session.processes import CHANNEL_ERRORS, EXIT_SECONDS, RUNNER_LIMITS, Session
from warpgrade.judge.stopwatch import Stopwatch
from warpgrade.protocol import ChannelClosed, ProtocolError
from warpgrade.protocol.commands import Command, DeviceError, Reply
from warpgrade.protocol.control import ReadLedger
from warpgrade.protocol.ledger import Ledger
from warpgrade.protocol.runner import Call, Load, Outcome, Overtime
from warpgrade.sandbox.watched import REPORT_SECONDS

# An idle device answers within milliseconds; one that takes this long is inside a kernel.
_IDLE_SECONDS = 2.0
# What the runner gets past its time limit, to say which line was running.
_GRACE_SECONDS = 0.5

GARBLED = Finding(
    "rule", "Your program sent the grader something that is not an answer to its question."
)
_TOO_MUCH = Finding(
    "exception", "Your program made more launches and copies in one call than can be accounted for."
)


class Links:
    def __init__(self, session: Session, seconds: float) -> None:
        self._session = session
        self.seconds = seconds
        """The time allowed for one exchange."""

    def device(self, command: Command[Reply]) -> Reply:
        try:
            return self._session.device.execute(command, self._allow(self.seconds))
        except DeviceError as error:
            self._fail(Finding("exception", f"Your program left the device unusable: {error}"))
        except TimeoutError:
            self._fail_device(faults.overtime(self.seconds, in_kernel=True))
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
            reply = Overtime(self._running_line())
        except ProtocolError:
            self._fail(GARBLED)
        except ChannelClosed:
            ending = process.wait(EXIT_SECONDS) or process.stop()
            self._fail(faults.runner_ended(ending, RUNNER_LIMITS))
        if isinstance(reply, Overtime):
            self._fail(faults.overtime(self.seconds, reply.place, in_kernel=False))
        return reply

    def end_runner(self) -> None:
        self._session.runner_process.stop()

    def _allow(self, seconds: float) -> Stopwatch:
        return Stopwatch((self._session.runner_process, self._session.device_process), seconds)

    def _running_line(self) -> Place | None:
        process = self._session.runner_process
        process.alarm()
        with contextlib.suppress(*CHANNEL_ERRORS):
            said: Overtime = self._session.runner.receive(
                Overtime, Stopwatch([process], _GRACE_SECONDS)
            )
            return said.place
        return None

    def _fail(self, symptom: Finding) -> NoReturn:
        """End the submission's run. What the device knows of the cause goes before `symptom`."""
        try:
            ledger = self._session.device.execute(ReadLedger(), self._allow(_IDLE_SECONDS))
        except TimeoutError:
            hang = faults.overtime(self.seconds, in_kernel=True)
            hang = dataclasses.replace(hang, file=symptom.file, line=symptom.line)
            self._fail_device(hang if symptom.kind == "hang" else symptom)
        except (DeviceError, ProtocolError):
            self._fail_device(symptom)
        except ChannelClosed:
            self._device_ended()
        self._fail_device(first_error(ledger) or symptom)

    def _device_ended(self) -> NoReturn:
        # A device hangs up only by ending, so its supervisor's report is sure to come.
        ending = self._session.device_process.wait(REPORT_SECONDS)
        if ending:
            faults.raise_if_machines_fault(ending)
        self._fail_device(faults.device_ended(ending, self._session.device_limits))

    def _fail_device(self, finding: Finding) -> NoReturn:
        self._session.close()
        if self._session.setup.request.kind == "cuda":
            # The fault is the submission's only if the card is well without it.
            with Session(self._session.sandbox, self._session.setup) as fresh:
                fresh.open_device()
        raise Fault(finding, fatal=True)


def first_error(ledger: Ledger, outcome: Outcome | None = None) -> Finding | None:
    """The cause, not its symptoms: what the device saw goes before what the runner says."""
    for finding in (*ledger.findings, *(outcome.findings if outcome else ())):
        if finding.severity == "error":
            return finding if finding.kind in ERROR_KINDS else GARBLED
    return None
