"""The messages between the judge and a supervisor, the process that starts and monitors a job."""

from dataclasses import dataclass
from typing import Literal

from warpgrade.sandbox.interface import Limits

SUPERVISOR_COMMAND = ("-P", "-m", "warpgrade.sandbox.supervisor")
"""The interpreter's arguments. The control socket's descriptor or path is added last."""

REQUEST_ACTIVITY, REQUEST_ALARM = b"?", b"!"
"""The judge's only requests after the configuration. It closes the socket to end the job."""

MAX_SOCKETS = 16
MAX_SCRATCH_FILES = 4096
EXTRA_TASKS = 16
"""Added to the kernel's limit on processes, so that the supervisor sees a job exceed its own."""

Mechanism = Literal["namespaces", "landlock", "user"]
ALL_MECHANISMS: tuple[Mechanism, ...] = ("namespaces", "landlock", "user")


@dataclass(frozen=True)
class Access:
    """The files that a job may see. `hidden` wins over a `readable` folder that holds it.

    Paths under /proc/self are the job's own.
    """

    readable: tuple[str, ...] = ()
    listable: tuple[str, ...] = ()
    devices: tuple[str, ...] = ()
    """Paths that the job may also write to."""
    hidden: tuple[str, ...] = ()
    groups: tuple[int, ...] = ()
    """The groups that the job needs to open its devices, if it runs as a separate user."""


@dataclass(frozen=True)
class SupervisorConfig:
    """The judge's first message: which job to run, and how to confine it."""

    sandbox: Literal["docker", "local", "none"]
    module: str
    sockets: tuple[str, ...]
    """The names of the descriptors that were sent just before this message."""
    limits: Limits
    scratch: str
    """The job's working folder. Outside a container, the supervisor creates and removes it."""
    gpu: bool = False
    libraries: tuple[str, ...] = ()
    """Folders of installed Python packages."""
    access: Access = Access()
    mechanisms: tuple[Mechanism, ...] = ()
    """The mechanisms that the local sandbox uses, if the kernel allows them."""

    @property
    def copies(self) -> str:
        """A folder for copies of files that the job's user cannot read. Removed with scratch."""
        return f"{self.scratch}-copies"


@dataclass(frozen=True)
class SupervisorFailure:
    """Sent in place of an `Ending` when the supervisor could not run the job."""

    reason: str
