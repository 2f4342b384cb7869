"""Starts sessions ahead of the next save, so that `watch` need not wait for them."""

from concurrent.futures import Executor, ThreadPoolExecutor

from warpgrade.judge.session.processes import Session, Setup
from warpgrade.sandbox import Ending, Job, Process, Sandbox, SandboxError
from warpgrade.sandbox.interface import Activity


class PrewarmedSessions:
    """Keeps a session ready for each setup that the last grading used. Each serves one grading."""

    def __init__(self) -> None:
        self._wanted: dict[Setup, Sandbox] = {}
        self._waiting: dict[Setup, Session] = {}
        self._in_use: list[Session] = []
        self._stops = ThreadPoolExecutor()

    def begin_grading(self) -> None:
        self._wanted, self._in_use = {}, []

    def take(self, sandbox: Sandbox, setup: Setup) -> Session:
        """A prewarmed session if one is ready, or else a new one. The caller closes it."""
        sandbox = self._wanted[setup] = _BackgroundStopSandbox(sandbox, self._stops)
        if setup in self._waiting and _has_ended(self._waiting[setup]):
            self._waiting.pop(setup).close()
        prewarmed = self._waiting.pop(setup, None)
        self._in_use.append(prewarmed or Session(sandbox, setup))
        return self._in_use[-1]

    def abandon_grading(self) -> None:
        """Stop the running grading's processes from another thread, so that it soon returns."""
        for session in list(self._in_use):
            session.runner_process.stop()
            session.device_process.stop()

    def replenish(self) -> None:
        for setup in self._waiting.keys() - self._wanted.keys():
            self._waiting.pop(setup).close()
        for setup in self._wanted.keys() - self._waiting.keys():
            try:
                self._waiting[setup] = Session(self._wanted[setup], setup)
            except SandboxError:
                # The next grading starts a session of its own, and reports what is wrong.
                del self._wanted[setup]

    def close(self) -> None:
        self.abandon_grading()
        for setup in list(self._waiting):
            self._waiting.pop(setup).close()
        self._stops.shutdown()


def _has_ended(session: Session) -> bool:
    try:
        return bool(session.runner_process.wait(0) or session.device_process.wait(0))
    except SandboxError:
        return True


class _BackgroundStopSandbox:
    """Wraps a sandbox so that `stop` returns at once, and no verdict waits for Docker.

    Shut `executor` down to wait until the processes have stopped.
    """

    def __init__(self, sandbox: Sandbox, executor: Executor) -> None:
        self.name = sandbox.name
        self._sandbox = sandbox
        self._executor = executor

    def start(self, job: Job) -> Process:
        return _BackgroundStopProcess(self._sandbox.start(job), self._executor)


class _BackgroundStopProcess:
    def __init__(self, process: Process, executor: Executor) -> None:
        self._process = process
        self._executor = executor
        self._stopping = False

    def wait(self, timeout: float) -> Ending | None:
        return self.stop() if self._stopping else self._process.wait(timeout)

    def activity(self) -> Activity:
        return self._process.activity()

    def alarm(self) -> None:
        self._process.alarm()

    def stop(self) -> Ending:
        if not self._stopping:
            self._executor.submit(self._process.stop)
            self._stopping = True
        return Ending("stopped")
