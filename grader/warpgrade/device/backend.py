"""The interface that the real card and the virtual GPU both implement."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

from warpgrade.findings import Finding
from warpgrade.protocol.commands import Command, Reply, Span
from warpgrade.protocol.control import Configure, FindOrigin
from warpgrade.protocol.ledger import Profile
from warpgrade.protocol.order import Exchange
from warpgrade.protocol.tracing import Provenance, Thread, Trace

DEVICE_FAULT_STATUS = 69
"""The device process's exit status after a `DeviceFault`: EX_UNAVAILABLE."""


class DeviceFault(Exception):
    """A fault of the machine. It ends the device process, so that no program can catch it."""


class Cost(NamedTuple):
    """Where a command lies on the modelled timeline, in seconds."""

    start: float = 0.0
    end: float = 0.0
    profile: Profile | None = None
    device: int = 0
    source_device: int = 0
    exchanges: tuple[Exchange, ...] = ()
    """These three mean the same as in a ledger `Entry`."""


class Backend(Protocol):
    def execute(self, command: Command[Reply]) -> Reply:
        """Carry out a `ProgramCommand`, or raise `DeviceError`.

        A fault inside a kernel is a finding. It is an error too only if it leaves the back end
        unable to go on, as a sticky CUDA error does.
        """

    def last_cost(self) -> Cost:
        """The modelled cost of the last command. A real card returns an empty `Cost`."""

    def configure(self, settings: Configure) -> None: ...

    def take_findings(self) -> Sequence[Finding]:
        """Return the findings since the last call, oldest first."""

    def save(self, address: int, size: int) -> Any:
        """Copy a whole allocation or module variable, for a later `restore`."""

    def restore(self, address: int, saved: Any) -> None: ...

    def poison(self, address: int, size: int) -> None:
        """Reset a whole allocation to its never-written state."""

    def time(self, commands: Sequence[Command[Any]]) -> float:
        """Run recorded transfers, launches and orderings from cold caches; return the seconds."""


@runtime_checkable
class Tracer(Protocol):
    """What a back end can do besides, if it sees inside kernels. A real card does not."""

    def follow(self, thread: Thread | None) -> tuple[Trace, ...]: ...

    def find_origin(self, request: FindOrigin, replay: Callable[[], object]) -> Provenance | None:
        """`replay` runs the recording from its start."""

    def follow_host_values(
        self,
        commands: Sequence[Command[Any]],
        sent: Mapping[int, Sequence[int]],
        outputs: Sequence[Span],
        downloads: Collection[int],
    ) -> int | None:
        """Run the commands, and return the index of one whose `sent` words reach an output.

        `sent` has their offsets by the command's index. `downloads` has indices too.
        """
