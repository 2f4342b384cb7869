"""Sessions that are started before the save that will use them. Each still serves one grading."""

from concurrent.futures import ThreadPoolExecutor

from warpgrade.judge.session.processes import Session, Setup
from warpgrade.practice.stopping import BackgroundStopping
from warpgrade.sandbox import Sandbox, SandboxError


class Spares:
    """Keeps a spare for each kind of session that the last grading took."""

    def __init__(self) -> None:
        self._wanted: dict[Setup, Sandbox] = {}
        self._waiting: dict[Setup, Session] = {}
        self._lent: list[Session] = []
        self._stops = ThreadPoolExecutor()

    def begin_grading(self) -> None:
        self._wanted, self._lent = {}, []

    def take(self, sandbox: Sandbox, setup: Setup) -> Session:
        """The caller closes it."""
        sandbox = self._wanted[setup] = BackgroundStopping(sandbox, self._stops)
        if setup in self._waiting and _has_ended(self._waiting[setup]):
            self._discard(setup)
        spare = self._waiting.pop(setup, None)
        self._lent.append(spare or Session(sandbox, setup))
        return self._lent[-1]

    def abandon_grading(self) -> None:
        """From another thread. With its processes gone, the grading soon returns."""
        for session in list(self._lent):
            session.runner_process.stop()
            session.device_process.stop()

    def replenish(self) -> None:
        for setup in self._waiting.keys() - self._wanted.keys():
            self._discard(setup)
        for setup in self._wanted.keys() - self._waiting.keys():
            try:
                self._waiting[setup] = Session(self._wanted[setup], setup)
            except SandboxError:
                # The next grading starts a session of its own, and reports what is wrong.
                del self._wanted[setup]

    def close(self) -> None:
        self.abandon_grading()
        for setup in list(self._waiting):
            self._discard(setup)
        self._stops.shutdown()

    def _discard(self, setup: Setup) -> None:
        self._waiting.pop(setup).close()


def _has_ended(session: Session) -> bool:
    try:
        return bool(session.runner_process.wait(0) or session.device_process.wait(0))
    except SandboxError:
        return True
