"""The one interface behind which a real card and the virtual GPU stand."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from warpgrade.findings import Finding
from warpgrade.protocol.commands import Command, Reply
from warpgrade.protocol.control import Configure
from warpgrade.protocol.ledger import Profile

DEVICE_FAULT_STATUS = 69
"""How the device process exits on a `DeviceFault`: EX_UNAVAILABLE."""


class DeviceFault(Exception):
    """The machine's fault, not the program's. It ends the device, so no program can catch it."""


@dataclass(frozen=True)
class Cost:
    """Where a command lies on the modelled timeline, in seconds."""

    start: float = 0.0
    end: float = 0.0
    profile: Profile | None = None
    device: int = 0
    source_device: int = 0
    """Both are as in a ledger's entry."""


class Backend(Protocol):
    def execute(self, command: Command[Reply]) -> Reply:
        """Carry out a `ProgramCommand`, or raise `DeviceError`.

        A fault inside a kernel is a finding. It is an error too only if it leaves the back end
        unable to go on, as a sticky CUDA error does.
        """

    def last_cost(self) -> Cost:
        """Of the command just executed. A card models nothing and gives an empty cost."""

    def configure(self, settings: Configure) -> None: ...

    def take_findings(self) -> Sequence[Finding]:
        """Those since the last call, in the order they arose."""

    def save(self, address: int, size: int) -> Any:
        """A copy of a whole allocation or module variable, for `restore`."""

    def restore(self, address: int, saved: Any) -> None: ...

    def poison(self, address: int, size: int) -> None:
        """Make a whole allocation as good as never written."""

    def time(self, commands: Sequence[Command[Any]]) -> float:
        """Run recorded transfers, launches and orderings from cold caches; give the seconds."""
