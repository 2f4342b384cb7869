"""The judge's side of the control socket to a supervisor."""

import contextlib
import select
import socket
import threading
from abc import ABC, abstractmethod

from warpgrade.protocol import Channel, ChannelClosed, ProtocolError
from warpgrade.sandbox.interface import Activity, Ending, Job, SandboxError
from warpgrade.sandbox.plan import ASK_ACTIVITY, ASK_ALARM, Broken, Plan

REPORT_SECONDS = 60.0


def send_plan(control: socket.socket, job: Job, plan: Plan) -> None:
    socket.send_fds(control, [b"\0"], [link.fileno() for link in job.sockets.values()])
    Channel(control).send(plan, REPORT_SECONDS)


class WatchedProcess(ABC):
    """A `Process` behind a supervisor, which ends it when the socket closes or the judge dies."""

    def __init__(self, control: socket.socket) -> None:
        self._control = control
        self._ending: Ending | None = None
        self._report: Ending | Broken | None = None
        self._lock = threading.Lock()

    def wait(self, timeout: float) -> Ending | None:
        if self._ending is None and self._report is None:
            poller = select.poll()
            with contextlib.suppress(ValueError):  # Another thread has just closed the socket.
                poller.register(self._control, select.POLLIN)
                if not poller.poll(max(timeout, 0) * 1000):
                    return None
        return self.stop()

    def activity(self) -> Activity:
        with self._lock:
            if self._ending is None and self._report is None:
                self._ask(ASK_ACTIVITY)
                if isinstance(answer := self._hear(), Activity):
                    return answer
                self._report = answer
        return Activity()

    def alarm(self) -> None:
        with self._lock:
            self._ask(ASK_ALARM)

    def stop(self) -> Ending:
        with self._lock:
            if self._ending is None:
                self._ending = Ending("stopped")
                try:
                    self._ending = self._read_report()
                finally:
                    self._control.close()
                    self._clear_up()
            return self._ending

    def _ask(self, question: bytes) -> None:
        with contextlib.suppress(OSError):  # A dead supervisor may still have left a report.
            self._control.send(question)

    def _hear(self) -> Activity | Ending | Broken:
        try:
            said: Activity | Ending | Broken = Channel(self._control).receive(
                Activity | Ending | Broken, REPORT_SECONDS
            )
        except (ChannelClosed, ProtocolError, OSError):
            return self._explain_silence()
        return said

    def _read_report(self) -> Ending:
        with contextlib.suppress(OSError):
            self._control.shutdown(socket.SHUT_WR)
        report = self._report or self._hear()
        while isinstance(report, Activity):  # The answer to an interrupted request.
            report = self._hear()
        if isinstance(report, Broken):
            raise SandboxError(report.reason)
        return report

    @abstractmethod
    def _explain_silence(self) -> Ending | Broken:
        """Work out what happened when the supervisor ended without a report."""

    @abstractmethod
    def _clear_up(self) -> None:
        """Remove the supervisor, and anything that it died too early to remove."""
