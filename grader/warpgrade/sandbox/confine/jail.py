"""The confinement of a job in each sandbox.

The supervisor calls `build` before it forks the job, and `remove` afterwards. The job's own process
calls `enter`.
"""

import contextlib
import os
import resource
import signal
from dataclasses import replace
from pathlib import Path

from warpgrade.paths import PACKAGE
from warpgrade.sandbox.cleanup import remove_folder
from warpgrade.sandbox.confine import landlock, libc, namespaces, seccomp, users
from warpgrade.sandbox.messages import EXTRA_TASKS, MAX_SCRATCH_FILES, Access, SupervisorConfig

MAX_OPEN_FILES = 512
_ESSENTIAL_NODES = ("nvidiactl", "nvidia-uvm", "dxg")


class Jail:
    """A scratch folder and resource limits. The sandbox `none` has only these."""

    def __init__(self, config: SupervisorConfig) -> None:
        self.config = config
        self.package = PACKAGE
        """The folder from which the job imports Warpgrade."""

    def build(self) -> None:
        Path(self.config.scratch).mkdir(mode=0o700)

    def enter(self) -> None:
        os.chdir(self.config.scratch)
        _lower_limit(resource.RLIMIT_CORE, 0)
        _lower_limit(resource.RLIMIT_FSIZE, self.config.limits.scratch_bytes)
        _lower_limit(resource.RLIMIT_NOFILE, MAX_OPEN_FILES)
        libc.prctl(libc.PR_SET_PDEATHSIG, signal.SIGKILL)

    def stray_files(self) -> list[str]:
        """The files and folders that the job has made outside scratch."""
        return []

    def remove(self) -> None:
        remove_folder(self.config.scratch)


class ContainerJail(Jail):
    """A job in a container. Seccomp is added, to keep the job from reaching its supervisor."""

    def build(self) -> None:
        libc.prctl(libc.PR_SET_DUMPABLE, 0)

    def enter(self) -> None:
        libc.prctl(libc.PR_SET_DUMPABLE, 1)
        _raise_oom_score()
        super().enter()
        seccomp.restrict_system_calls(self.config.gpu)

    def remove(self) -> None:
        """Do nothing: scratch is removed with the container."""


class LocalJail(Jail):
    """Uses every mechanism that the kernel allows. Each alone is enough to hide the secrets."""

    def __init__(self, config: SupervisorConfig) -> None:
        super().__init__(config)
        self._landlock = "landlock" in config.mechanisms and landlock.version() > 0
        self._namespaces = "namespaces" in config.mechanisms and namespaces.available()
        self._user = users.unused_user() if "user" in config.mechanisms else None
        self._user_only = not (self._landlock or self._namespaces)
        # If only file modes hide the secrets, root's group would give access to them.
        self._groups = [group for group in config.access.groups if group or not self._user_only]

    def build(self) -> None:
        if self._user_only:
            if self._user is None:
                raise OSError("this kernel offers neither Landlock nor user namespaces")
            self._hide_by_file_modes()
        super().build()
        if self._namespaces:
            namespaces.unshare()
            size = self.config.limits.scratch_bytes
            namespaces.mount_scratch(self.config.scratch, size, 2 * MAX_SCRATCH_FILES)
        if self._user is not None:
            os.chown(self.config.scratch, self._user, self._user)

    def enter(self) -> None:
        _raise_oom_score()
        # The kernel counts all of a user's tasks, so a shared user needs room for other tasks.
        others = 0 if self._user is not None else _tasks_on_this_machine() + 256
        _lower_limit(resource.RLIMIT_NPROC, self.config.limits.processes + EXTRA_TASKS + others)
        access = _with_own_pid(self.config.access)
        if self._namespaces:
            namespaces.enter_view(access, self.config.scratch)
        if self._landlock:
            landlock.restrict_files(access, self.config.scratch)
        users.become(self._user, self._groups, keep_reading=self._landlock)
        self._check_python_is_readable()
        _check_card_is_open(access)
        super().enter()
        seccomp.restrict_system_calls(self.config.gpu)

    def stray_files(self) -> list[str]:
        if not self._user_only or self._user is None:
            return []
        return [path for path in users.shared_files_of(self._user) if path != self.config.scratch]

    def remove(self) -> None:
        if self._namespaces:
            with contextlib.suppress(OSError):
                namespaces.unmount(self.config.scratch)
        super().remove()
        for path in (self.config.copies, *self.stray_files()):
            remove_folder(path)

    def _hide_by_file_modes(self) -> None:
        users.hide_from_others(self.config.access)
        # A card's driver needs /proc, and its process runs none of the student's Python.
        if users.proc_shows_others() and not self.config.gpu:
            self._groups.append(users.group_barred_from_proc())
        self.package, kernels = users.copy_unreadable_folders(self.config)
        os.environ["WARPGRADE_CACHE"] = str(kernels.parent)

    def _check_python_is_readable(self) -> None:
        for needed in (os.__file__, str(self.package / "__init__.py"), *self.config.libraries):
            if not os.access(needed, os.R_OK):
                raise OSError(
                    f"a submission runs as another user, who cannot read {needed}. Install Python "
                    "and its packages where everyone can read them, such as under /opt."
                )


def _check_card_is_open(access: Access) -> None:
    """Name a device node that cannot be opened. The driver would only say "no card"."""
    for node in access.devices:
        if Path(node).name in _ESSENTIAL_NODES and not os.access(node, os.R_OK | os.W_OK):
            raise OSError(
                f"its user may not open {node}. Give that to a group other than root's, such as "
                "`video`, with mode 660, and grade as root or as a member of that group."
            )


def jail_for(config: SupervisorConfig) -> Jail:
    return {"docker": ContainerJail, "local": LocalJail, "none": Jail}[config.sandbox](config)


def _lower_limit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(kind, (value, value))


def _raise_oom_score() -> None:
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _tasks_on_this_machine() -> int:
    return int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])


def _with_own_pid(access: Access) -> Access:
    def own(paths: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(path.replace("/proc/self", f"/proc/{os.getpid()}") for path in paths)

    return replace(access, readable=own(access.readable), devices=own(access.devices))
