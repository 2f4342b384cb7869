"""The judge's side of the control socket to a supervisor."""

import contextlib
import select
import socket
import threading
from abc import ABC, abstractmethod

from warpgrade.protocol import Channel, ChannelClosed, ProtocolError
from warpgrade.sandbox import messages
from warpgrade.sandbox.interface import Activity, Ending, Job, SandboxError

REPORT_SECONDS = 60.0


def send_config(control: socket.socket, job: Job, config: messages.SupervisorConfig) -> None:
    socket.send_fds(control, [b"\0"], [link.fileno() for link in job.sockets.values()])
    Channel(control).send(config, REPORT_SECONDS)


class SupervisedProcess(ABC):
    """A `Process` behind a supervisor, which ends it when the socket closes or the judge dies."""

    def __init__(self, control: socket.socket) -> None:
        self._control = control
        self._ending: Ending | None = None
        self._report: Ending | messages.SupervisorFailure | None = None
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
                self._send_request(messages.REQUEST_ACTIVITY)
                if isinstance(answer := self._receive(), Activity):
                    return answer
                self._report = answer
        return Activity()

    def alarm(self) -> None:
        with self._lock:
            self._send_request(messages.REQUEST_ALARM)

    def stop(self) -> Ending:
        with self._lock:
            if self._ending is None:
                self._ending = Ending("stopped")
                try:
                    self._ending = self._read_report()
                finally:
                    self._control.close()
                    self._clean_up()
            return self._ending

    def _send_request(self, request: bytes) -> None:
        with contextlib.suppress(OSError):  # A dead supervisor may still have left a report.
            self._control.send(request)

    def _receive(self) -> Activity | Ending | messages.SupervisorFailure:
        try:
            message: Activity | Ending | messages.SupervisorFailure = Channel(
                self._control
            ).receive(Activity | Ending | messages.SupervisorFailure, REPORT_SECONDS)
        except (ChannelClosed, ProtocolError, OSError):
            return self._explain_missing_report()
        return message

    def _read_report(self) -> Ending:
        with contextlib.suppress(OSError):
            self._control.shutdown(socket.SHUT_WR)
        report = self._report or self._receive()
        while isinstance(report, Activity):  # The answer to an interrupted request.
            report = self._receive()
        if isinstance(report, messages.SupervisorFailure):
            raise SandboxError(report.reason)
        return report

    @abstractmethod
    def _explain_missing_report(self) -> Ending | messages.SupervisorFailure:
        """Work out what happened when the supervisor ended without a report."""

    @abstractmethod
    def _clean_up(self) -> None:
        """Remove the supervisor, and anything that it died too early to remove."""
