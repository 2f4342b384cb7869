"""What the virtual GPU tells of one thread's steps, and of where one value came from.

Threads, elements and values are given as text, in the student's terms.
"""

from dataclasses import dataclass, field
from typing import Literal

from warpgrade.findings import Place
from warpgrade.protocol.commands import Dim3

ActionKind = Literal["load", "store", "atomic", "shuffle", "barrier", "fence"]


@dataclass(frozen=True)
class Thread:
    block: Dim3
    index: Dim3

    def is_in(self, grid: Dim3, block: Dim3) -> bool:
        pairs = zip((*self.block, *self.index), (*grid, *block), strict=True)
        return all(0 <= position < side for position, side in pairs)


@dataclass(frozen=True)
class Action:
    kind: ActionKind
    text: str
    """Follows the kind, such as "a[3] = 0.5" for a load."""


@dataclass(frozen=True)
class Visit:
    """A thread's turn at one line."""

    place: Place
    actions: tuple[Action, ...] = ()
    follows_gap: bool = False
    """Whether steps before it are left out."""


@dataclass(frozen=True)
class Trace:
    """What one thread did in one launch."""

    thread: str
    kernel: str
    launch: Place | None
    visits: tuple[Visit, ...]


@dataclass(frozen=True)
class HostElement:
    """An element on the host. Its neighbours' bytes tell which download brought it there."""

    before: bytes = field(repr=False)
    after: bytes = field(repr=False)


@dataclass(frozen=True)
class Read:
    element: str
    value: str
    copy_of: str = ""
    """The element that a kernel had copied there, as into a tile."""
    written_at: Place | None = None
    """Or else the line of a kernel that had written it."""


@dataclass(frozen=True)
class Reads:
    """The loads behind a value, in order. Of many, only the first and the last few are listed."""

    listed: tuple[Read, ...] = ()
    left_out: int = 0
    has_other_lanes: bool = False
    """Whether values from other lanes went into it too."""
    are_indirect: bool = False
    """Whether these are only the thread's latest loads, since none went into the value."""


@dataclass(frozen=True)
class KernelWrite:
    thread: str
    kernel: str
    place: Place | None
    launch: Place | None
    grid: Dim3
    block: Dim3
    element: str
    value: str = ""
    """What was stored, or an atomic's operand. Empty if the thread could not be followed."""
    atomic: str = ""
    """The operation, such as "add", if it is atomic."""
    count: int = 1
    """How many writes the element got from kernels, this one included."""
    reads: Reads = Reads()
    computed_at: Place | None = None
    """The line of the last arithmetic on the value."""


@dataclass(frozen=True)
class HostWrite:
    kind: Literal["upload", "fill"]
    place: Place | None


@dataclass(frozen=True)
class LaunchSite:
    kernel: str
    place: Place | None


@dataclass(frozen=True)
class NonFinite:
    """The operation that first gave an infinity or a NaN."""

    thread: str
    kernel: str
    place: Place | None
    operation: str
    """A PTX name such as "div". Empty inside a maths function, whose operands mean little."""
    operands: tuple[str, ...]
    result: str
    number_type: str
    """Of the result, as PTX names it."""
    reads: Reads


@dataclass(frozen=True)
class Provenance:
    """Where an element's value came from. With no `writes`, nothing wrote it."""

    writes: tuple[KernelWrite | HostWrite, ...] = ()
    """The element's last write. If that copied a value, then the write of that value, and so on."""
    non_finite: NonFinite | None = None
    neighbour: KernelWrite | None = None
    """If no kernel wrote the element, the last write of any other in its array."""
    guard: Place | None = None
    """The branch that most likely keeps threads from the neighbour's store."""
    given_to: LaunchSite | None = None
    """If there is no neighbour, the last launch that had the array among its arguments."""
    trace: Trace | None = None
    """The last steps of the thread behind the value."""
