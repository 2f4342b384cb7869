"""Sessions that are started before the save that will use them. Each still serves one grading."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from warpgrade.judge.session.processes import CHANNEL_ERRORS, Session, Setup
from warpgrade.practice.stopping import BackgroundStopping
from warpgrade.protocol.runner import Prepare
from warpgrade.sandbox import Sandbox, SandboxError


@dataclass(frozen=True)
class _Spare:
    session: Session
    has_cupy: bool

    @property
    def has_ended(self) -> bool:
        try:
            return bool(self.session.runner_process.wait(0) or self.session.device_process.wait(0))
        except SandboxError:
            return True


class Spares:
    """Keeps a spare for each kind of session that the last grading took."""

    def __init__(self) -> None:
        self._wanted: dict[Setup, Sandbox] = {}
        self._waiting: dict[Setup, _Spare] = {}
        self._lent: list[Session] = []
        self._cupy = False
        self._stops = ThreadPoolExecutor()

    def begin_grading(self, *, imports_cupy: bool) -> None:
        self._wanted, self._lent, self._cupy = {}, [], imports_cupy

    def take(self, sandbox: Sandbox, setup: Setup) -> Session:
        """The caller closes it."""
        sandbox = self._wanted[setup] = BackgroundStopping(sandbox, self._stops)
        spare = self._waiting.get(setup)
        # A runner that has CuPy loaded takes that for the submission's choice of arrays.
        if spare and (spare.has_ended or spare.has_cupy > self._cupy):
            self._discard(setup)
        spare = self._waiting.pop(setup, None)
        self._lent.append(spare.session if spare else Session(sandbox, setup))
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
                session = Session(self._wanted[setup], setup)
                self._waiting[setup] = _Spare(session, self._cupy)
                session.runner.send(Prepare(self._cupy))
            except (SandboxError, *CHANNEL_ERRORS):
                # The next grading starts a session of its own, and reports what is wrong.
                del self._wanted[setup]

    def close(self) -> None:
        self.abandon_grading()
        for setup in list(self._waiting):
            self._discard(setup)
        self._stops.shutdown()

    def _discard(self, setup: Setup) -> None:
        self._waiting.pop(setup).session.close()
