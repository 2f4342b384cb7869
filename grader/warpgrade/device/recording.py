"""One call of a program, kept so that the device can repeat it alone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from warpgrade.device.replay.moves import HostMoves
from warpgrade.protocol.commands import Command, Upload
from warpgrade.protocol.ledger import Entry


@dataclass
class Recording:
    """One call of a program, kept so that the device can repeat it without the runner."""
    saved: dict[int, Any]
    """Memory as it was at the start, and module variables as they were loaded, by address."""
    downloads: dict[int, bytes] | None = None
    """The bytes of each download, by its index in `commands`. None if they are not kept."""
    commands: list[Command[Any]] = field(default_factory=list)
    scratch: dict[int, int] = field(default_factory=dict)
    deferred: list[Command[None]] = field(default_factory=list)
    """Frees and unloads, deferred so that every recorded address and handle stays valid."""
    bookings: dict[int, list[Entry]] = field(default_factory=lambda: defaultdict(list))
    """The allocations and frees before each command. A replay lists them but skips them."""
    copied_bytes: int = 0
    peak_bytes: int = 0
    inputs: Sequence[Upload] = ()
    host_moves: HostMoves | None = None
    running: bool = True
