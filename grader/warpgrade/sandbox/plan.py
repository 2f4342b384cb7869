"""What the judge tells the supervisor, the process that starts a job and watches over it."""

from dataclasses import dataclass
from typing import Literal

from warpgrade.sandbox.interface import Limits

SUPERVISOR_COMMAND = ("-P", "-m", "warpgrade.sandbox.supervisor")
"""The interpreter's arguments. One more follows: the control socket's descriptor or path."""

ASK_ACTIVITY, ASK_ALARM = b"?", b"!"
"""All that the judge may say after the plan. It hangs up to end the job."""

MAX_SOCKETS = 16
MAX_SCRATCH_FILES = 4096
SPARE_TASKS = 16
"""Room above the limit on processes, so that the supervisor sees a job pass it."""

Means = Literal["namespaces", "landlock", "user"]
ALL_MEANS: tuple[Means, ...] = ("namespaces", "landlock", "user")


@dataclass(frozen=True)
class Access:
    """The files that a job may see. `hidden` wins over a `readable` folder that holds it.

    Paths under /proc/self are the job's own.
    """

    readable: tuple[str, ...] = ()
    listable: tuple[str, ...] = ()
    devices: tuple[str, ...] = ()
    """Also open to writing."""
    hidden: tuple[str, ...] = ()
    groups: tuple[int, ...] = ()
    """Those that it needs for its devices, should it become a user of its own."""


@dataclass(frozen=True)
class Plan:
    sandbox: Literal["docker", "local", "none"]
    module: str
    sockets: tuple[str, ...]
    """The names of the descriptors that were sent just before the plan."""
    limits: Limits
    scratch: str
    """The supervisor makes and removes this folder, unless it is a container's own."""
    gpu: bool = False
    libraries: tuple[str, ...] = ()
    """Folders of installed Python packages."""
    access: Access = Access()
    means: tuple[Means, ...] = ()
    """Those that the local sandbox uses, as far as the kernel grants them."""

    @property
    def copies(self) -> str:
        """A folder for copies of what the job's user cannot reach. It goes when scratch does."""
        return f"{self.scratch}-copies"


@dataclass(frozen=True)
class Broken:
    """The supervisor's report, in place of an `Ending`, when it could not run the job."""

    reason: str
