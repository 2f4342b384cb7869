"""The `local` and `none` sandboxes, which run jobs as child processes and need no daemon."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from warpgrade import paths
from warpgrade.protocol import ChannelClosed
from warpgrade.sandbox import messages
from warpgrade.sandbox.cleanup import kill_session, remove_folder
from warpgrade.sandbox.confine import landlock
from warpgrade.sandbox.environment import (
    TOOLKIT_VARIABLES,
    import_variables,
    job_environment,
    library_folders,
)
from warpgrade.sandbox.forkserver import ForkedSupervisor, fork_supervisor
from warpgrade.sandbox.gpu import HostCard, device_groups, device_nodes, start_driver
from warpgrade.sandbox.interface import Job, Process, SandboxError
from warpgrade.sandbox.supervised import REPORT_SECONDS, SupervisedProcess, send_config
from warpgrade.toolchains.optional import INSTALLABLE

_Supervisor = subprocess.Popen[bytes] | ForkedSupervisor

_REMEDY = (
    "Use Linux 5.13 or later with Landlock on, or Docker (run `warpgrade image build` once). "
    "For code that you trust, such as your own, there is `--sandbox none`."
)
_SYSTEM_PREFIXES = ("/", "/usr", "/usr/local/cuda")
_PREFIX_PARTS = ("bin", "lib", "lib64", "include", "nvvm", "targets", "conda-meta", "pyvenv.cfg")
_SYSTEM_FILES = (
    "/etc/alternatives/cuda",
    "/etc/ld.so.cache",
    "/usr/local/lib",
    "/nix/store",
    "/proc/self",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/sys/devices/system/cpu",
    "/dev/urandom",
)
_GPU_FILES = (
    "/proc/devices",
    "/proc/modules",
    "/proc/stat",
    "/proc/sys/vm",
    "/sys",
    "/etc/nvidia",
    "/usr/share/nvidia",
)
_GPU_DEVICES = ("/dev/zero", "/proc/self")  # The driver names its threads in /proc.


class LocalSandbox:
    """Uses seccomp, plus Landlock, a mount namespace and a separate user where available."""

    name = "local"

    def __init__(
        self, mechanisms: tuple[messages.Mechanism, ...] = messages.ALL_MECHANISMS
    ) -> None:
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
        self, control: socket.socket, supervisor: _Supervisor, config: messages.SupervisorConfig
    ) -> None:
        super().__init__(control)
        self._supervisor = supervisor
        self._folders = (config.scratch, config.copies)

    def _explain_missing_report(self) -> messages.SupervisorFailure:
        self._kill_supervisor()
        assert self._supervisor.stderr
        os.set_blocking(self._supervisor.stderr.fileno(), False)
        stderr = (self._supervisor.stderr.read() or b"").decode(errors="replace").strip()
        reason = f"The sandbox's supervisor ended without a report. {stderr[-2000:]}"
        return messages.SupervisorFailure(reason.strip())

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


def _config(job: Job) -> messages.SupervisorConfig:
    try:
        scratch = Path(tempfile.gettempdir()).resolve() / f"warpgrade-{os.urandom(8).hex()}"
    except OSError as error:
        raise SandboxError(f"There is nowhere to make a scratch folder: {error}") from error
    sockets = tuple(job.sockets)
    return messages.SupervisorConfig(
        "none", job.module, sockets, job.limits, str(scratch), job.gpu, library_folders()
    )


def _start(job: Job, config: messages.SupervisorConfig, inherited: dict[str, str]) -> Process:
    control, far_end = socket.socketpair()
    with contextlib.ExitStack() as on_failure:
        on_failure.enter_context(control)
        try:
            with far_end:
                supervisor = _start_supervisor(config, inherited, far_end.fileno())
            process = _ChildProcess(control, supervisor, config)
            on_failure.callback(process._clean_up)
            send_config(control, job, config)
        except (OSError, ChannelClosed) as error:
            raise SandboxError(f"The sandbox could not start: {error}") from error
        on_failure.pop_all()
    return process


def _start_supervisor(
    config: messages.SupervisorConfig, inherited: dict[str, str], control: int
) -> _Supervisor:
    def environment(scratch: str) -> dict[str, str]:
        own = job_environment(scratch, paths.cache_folder("").resolve(), paths.toolchains_folder())
        return inherited | own | import_variables(inherited.get("PYTHONPATH", ""))

    # A CUDA context does not survive a fork.
    if config.sandbox == "local" and not config.gpu:
        forked = fork_supervisor(config.module, environment(os.devnull), config.scratch, control)
        if forked:
            return forked
    return subprocess.Popen(
        [sys.executable, *messages.SUPERVISOR_COMMAND, str(control)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        cwd="/",
        env=environment(config.scratch),
        pass_fds=[control],
        start_new_session=True,
    )


def access_for(job: Job, card: HostCard | None) -> messages.Access:
    readable = [*_installed_software(), *loader_folders(card), *_SYSTEM_FILES]
    devices = ["/dev/null"]
    if job.kernel_cache:
        readable.append(str(paths.cache_folder("virtual").resolve()))
    if card:
        readable += [*_GPU_FILES, *card.driver_folders]
        readable += map(str, Path("/proc/driver").glob("nvidia*"))
        devices += [*_GPU_DEVICES, *map(str, device_nodes())]
    return messages.Access(
        readable=tuple(path for path in dict.fromkeys(readable) if os.access(path, os.F_OK)),
        listable=(str(paths.PACKAGE.parent),),
        devices=tuple(devices),
        hidden=hidden_paths(job),
        groups=device_groups() if card else (),
    )


def hidden_paths(job: Job) -> tuple[str, ...]:
    """List the job's secrets, and each copy of the course that may lie among readable files."""
    hidden = [*job.secrets, paths.PACKAGE / "bundled"]
    hidden += [Path(library, "warpgrade/bundled") for library in library_folders()]
    for prefix in dict.fromkeys(("/usr", "/usr/local", sys.base_prefix)):
        hidden += Path(prefix, "lib").glob("python3*/*-packages/warpgrade/bundled")
    if not (paths.PACKAGE / "bundled").is_dir():
        checkout = paths.bundled("exercises").parent
        hidden += [checkout / name for name in ("exercises", "solutions", "tests", ".git", "dist")]
    real = (os.path.realpath(path) for path in hidden)
    return tuple(path for path in dict.fromkeys(real) if os.access(path, os.F_OK))


def _installed_software() -> Iterator[str]:
    toolkits = [os.environ.get(name, "") for name in TOOLKIT_VARIABLES]
    for prefix in map(Path, (*_SYSTEM_PREFIXES, sys.prefix, sys.base_prefix, *toolkits)):
        if prefix.is_absolute():
            yield from (str(prefix / part) for part in _PREFIX_PARTS)
    yield from (str(Path(os.__file__).parent), *library_folders())
    yield from map(str, (paths.PACKAGE, *(it.root for it in INSTALLABLE.values())))


def toolkit_variables(card: HostCard | None) -> dict[str, str]:
    """The only host variables that a local job inherits: library folders and the chosen card."""
    found = {name: os.environ[name] for name in TOOLKIT_VARIABLES if os.environ.get(name)}
    if folders := loader_folders(card):
        found["LD_LIBRARY_PATH"] = os.pathsep.join(folders)
    if card:
        found["CUDA_VISIBLE_DEVICES"] = card.name
        found["CUDA_DEVICE_ORDER"] = os.environ.get("CUDA_DEVICE_ORDER", "FASTEST_FIRST")
    return found


def loader_folders(card: HostCard | None) -> list[str]:
    """The entries of LD_LIBRARY_PATH that a job may read.

    Only folders named like library folders are kept, since any other could be someone's home. A job
    with a card also keeps the folders that hold the driver, whatever their names.
    """

    def is_kept(entry: Path) -> bool:
        if card and os.access(entry / "libcuda.so.1", os.F_OK):
            return True
        return entry.is_absolute() and bool({"lib", "lib64", "compat"} & set(entry.parts[-2:]))

    entries = map(Path, filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)))
    return [str(entry.absolute()) for entry in entries if is_kept(entry)]
