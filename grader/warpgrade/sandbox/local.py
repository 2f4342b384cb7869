"""The `local` and `none` sandboxes, which run jobs as child processes and need no daemon."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from warpgrade import paths
from warpgrade.protocol import ChannelClosed
from warpgrade.sandbox.access import access_for, toolkit_variables
from warpgrade.sandbox.confine import landlock
from warpgrade.sandbox.environment import job_environment
from warpgrade.sandbox.forkserver import ForkedSupervisor, fork_supervisor
from warpgrade.sandbox.gpu import start_driver
from warpgrade.sandbox.installation import import_variables, library_folders
from warpgrade.sandbox.interface import Job, Process, SandboxError
from warpgrade.sandbox.leftovers import kill_session, remove_folder
from warpgrade.sandbox.messages import (
    ALL_MECHANISMS,
    SUPERVISOR_COMMAND,
    Mechanism,
    SupervisorConfig,
    SupervisorFailure,
)
from warpgrade.sandbox.watched import REPORT_SECONDS, SupervisedProcess, send_config

_Supervisor = subprocess.Popen[bytes] | ForkedSupervisor

_REMEDY = (
    "Use Linux 5.13 or later with Landlock on, or Docker (run `warpgrade image build` once). "
    "For code that you trust, such as your own, there is `--sandbox none`."
)


class LocalSandbox:
    """Uses seccomp, plus Landlock, a mount namespace and a separate user where available."""

    name = "local"

    def __init__(self, mechanisms: tuple[Mechanism, ...] = ALL_MECHANISMS) -> None:
        self._mechanisms = mechanisms

    def check(self) -> None:
        """Raise `SandboxError` if this kernel cannot confine a job."""
        if "landlock" in self._mechanisms and landlock.version():
            return
        # Without Landlock, run an empty job to see whether the other mechanisms are enough.
        ours, theirs = socket.socketpair()
        with ours, theirs:
            empty_job = self.start(Job("warpgrade.sandbox.run_source", {"source": theirs}))
        try:
            empty_job.wait(REPORT_SECONDS)
        except SandboxError as error:
            raise SandboxError(f"{error}\n{_REMEDY}") from error
        finally:
            empty_job.stop()

    def start(self, job: Job) -> Process:
        card = start_driver() if job.gpu else None
        config = replace(
            _config(job), sandbox="local", access=access_for(job, card), mechanisms=self._mechanisms
        )
        return _start(job, config, toolkit_variables(card))


class NoSandbox:
    """Runs plain child processes. Limits are enforced, but nothing is hidden or forbidden."""

    name = "none"

    def start(self, job: Job) -> Process:
        return _start(job, _config(job), dict(os.environ))


class _ChildProcess(SupervisedProcess):
    def __init__(
        self, control: socket.socket, supervisor: _Supervisor, config: SupervisorConfig
    ) -> None:
        super().__init__(control)
        self._supervisor = supervisor
        self._folders = (config.scratch, config.copies)

    def _explain_missing_report(self) -> SupervisorFailure:
        self._kill_supervisor()
        assert self._supervisor.stderr
        os.set_blocking(self._supervisor.stderr.fileno(), False)
        stderr = (self._supervisor.stderr.read() or b"").decode(errors="replace").strip()
        reason = f"The sandbox's supervisor ended without a report. {stderr[-2000:]}"
        return SupervisorFailure(reason.strip())

    def _clean_up(self) -> None:
        # Reap the supervisor last, so that no other session can reuse its id meanwhile.
        with self._supervisor:
            self._kill_supervisor()
            kill_session(self._supervisor.pid)
        for folder in self._folders:
            remove_folder(folder)

    def _kill_supervisor(self) -> None:
        # The supervisor may be gone already: init reaps it if its template has died.
        with contextlib.suppress(ProcessLookupError):
            os.kill(self._supervisor.pid, signal.SIGKILL)


def _config(job: Job) -> SupervisorConfig:
    try:
        scratch = Path(tempfile.gettempdir()).resolve() / f"warpgrade-{os.urandom(8).hex()}"
    except OSError as error:
        raise SandboxError(f"There is nowhere to make a scratch folder: {error}") from error
    sockets = tuple(job.sockets)
    return SupervisorConfig(
        "none", job.module, sockets, job.limits, str(scratch), job.gpu, library_folders()
    )


def _start(job: Job, config: SupervisorConfig, inherited: dict[str, str]) -> Process:
    control, far_end = socket.socketpair()
    try:
        with far_end:
            supervisor = _start_supervisor(config, inherited, far_end.fileno())
        send_config(control, job, config)
    except (OSError, ChannelClosed) as error:
        control.close()
        raise SandboxError(f"The sandbox could not start: {error}") from error
    return _ChildProcess(control, supervisor, config)


def _start_supervisor(
    config: SupervisorConfig, inherited: dict[str, str], control: int
) -> _Supervisor:
    def environment(scratch: str) -> dict[str, str]:
        own = job_environment(scratch, paths.cache_folder("").resolve())
        return inherited | own | import_variables(inherited.get("PYTHONPATH", ""))

    # A CUDA context does not survive a fork.
    if config.sandbox == "local" and not config.gpu:
        forked = fork_supervisor(config.module, environment(os.devnull), config.scratch, control)
        if forked:
            return forked
    return subprocess.Popen(
        [sys.executable, *SUPERVISOR_COMMAND, str(control)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        cwd="/",
        env=environment(config.scratch),
        pass_fds=[control],
        start_new_session=True,
    )
