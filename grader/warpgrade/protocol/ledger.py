"""The device's own record of what a program did. Everything that scores is read from it."""

from dataclasses import dataclass, field
from typing import Literal

from warpgrade.findings import Finding, Place
from warpgrade.protocol.commands import Dim3, ManagedMove
from warpgrade.protocol.order import Exchange

EntryKind = Literal["allocate", "free", "upload", "download", "copy", "fill", "launch"]
LibraryWork = Literal["housekeeping", "routine"]
"""Housekeeping is a fill, or a copy that keeps the order of the axes."""
WasteKind = Literal[
    "uncoalesced", "bank-conflicts", "divergence", "contended-atomics", "float64", "spills",
    "too-few-threads",
]  # fmt: skip


@dataclass(frozen=True)
class Request:
    """One warp's access to memory."""

    space: Literal["global", "shared"]
    width: int
    """Bytes for each lane."""
    offsets: tuple[int | None, ...]
    """For each of the 32 lanes, bytes from the start of the array; None if the lane is idle."""
    cost: int
    """Sectors in global memory, passes over the banks in shared memory."""


@dataclass(frozen=True)
class LineProfile:
    """The share of a launch that one source line caused."""

    place: Place | None
    counters: dict[str, float]
    modelled_seconds: float = 0.0
    """The line's part of the launch's time. The parts sum to all but the launch overhead."""
    worst_request: Request | None = None


@dataclass(frozen=True)
class Waste:
    """A cost of one launch that could be avoided. `warpgrade.advice` puts it into words."""

    kind: WasteKind
    place: Place
    actual: float
    """The observed value, in a unit that depends on the kind, such as sectors per request."""
    ideal: float
    """The value to compare `actual` with."""
    detail: str = ""
    """A variant of the kind, such as "store"."""
    request: Request | None = None
    seconds: float = 0.0
    """The modelled time that the launch would save without this cost."""
    share_at_scale: float = 0.0
    """This cost's share of the time in a grid large enough to fill the card."""


@dataclass(frozen=True)
class Profile:
    """One launch on the virtual GPU. `protocol.counters` declares the counters."""

    counters: dict[str, float]
    lines: tuple[LineProfile, ...]
    modelled_seconds: float
    limiter: str
    """What the modelled time is mostly spent on, in words, such as "DRAM bandwidth"."""
    wastes: tuple[Waste, ...] = ()
    tensor_flops: int = 0
    """The part of the counter `flops` that tensor cores did."""


@dataclass(frozen=True)
class Entry:
    kind: EntryKind
    origin: Place | None = None
    stream: int = 0
    size: int = 0
    pinned: bool = False
    kernel: str = ""
    digest: str = ""
    """Identifies a launch's code, by its module's PTX and the kernel's name."""
    grid: Dim3 = (0, 0, 0)
    block: Dim3 = (0, 0, 0)
    profile: Profile | None = None
    modelled_start: float = 0.0
    modelled_end: float = 0.0
    address: int = 0
    """The device address of an upload, a download or a free."""
    checksum: int = 0
    """A checksum of the bytes that an upload or a download carried."""
    device: int = 0
    """The device that runs a launch or holds the memory. For a copy, the target's device."""
    source_device: int = 0
    """The device that a copy reads. It differs from `device` in a copy between two devices."""
    language: str | None = None
    """The language that generated a launch's kernel, or `languages.CUDA_CPP`."""
    library: LibraryWork | None = None
    """What a launch does, if a library supplied the whole kernel."""
    printed: int = 0
    """How many characters a launch printed, which takes data to the host as a download does."""
    tensor_cores: bool = False
    """Whether a launch's module has tensor-core instructions."""
    integer_products: bool = False
    """Whether any of those multiplies integers."""
    exchanges: tuple[Exchange, ...] = ()
    """Where the order of a launch's threads may matter, on the virtual GPU: the likeliest first."""
    managed: ManagedMove | None = None
    """Why an upload or a download happened, if it moved managed memory."""
    autotuned: bool = False
    """Whether a launch's kernel has run in an autotuner's trial, in this call or an earlier one."""


@dataclass(frozen=True)
class Timing:
    """One request by the program for the time between two events."""

    seconds: float
    first: int
    last: int
    """`entries[first:last]` were issued between the two."""


@dataclass(frozen=True)
class Ledger:
    """Everything that happened since the ledger was last read."""

    entries: tuple[Entry, ...] = ()
    findings: tuple[Finding, ...] = ()
    peak_bytes: int = 0
    counters: dict[str, float] = field(default_factory=dict)
    """Totals over all entries. Kernels' counters are present only if counting was on."""
    timings: tuple[Timing, ...] = ()
    tried: tuple[str, ...] = ()
    """The digests of kernels that ran in an autotuner's trials, which have no entries."""

    @property
    def launches(self) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.entries if entry.kind == "launch")

    @property
    def digests(self) -> set[str]:
        """Of every kernel that ran."""
        return {*self.tried, *(launch.digest for launch in self.launches)}

    @property
    def modelled_seconds(self) -> float:
        """From the start of the first entry to the end of the last, with streams overlapping."""
        work = [entry for entry in self.entries if entry.modelled_end]
        start = min((entry.modelled_start for entry in work), default=0.0)
        return max((entry.modelled_end for entry in work), default=0.0) - start
