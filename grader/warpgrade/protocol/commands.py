"""What a program may ask of the device: the CUDA calls that the runner forwards.

Each command names the type of its reply. Stream 0 is CUDA's legacy default stream, and stream -1
that of a second device.
"""

from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from warpgrade.findings import Place

Reply = TypeVar("Reply", covariant=True)
Dim3 = tuple[int, int, int]


class DeviceError(Exception):
    """A command failed as it would in CUDA. `code` is the name of a `CUresult`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True, kw_only=True)
class Command(Generic[Reply]):
    origin: Place | None = None
    """The student's host line that caused the command."""


@dataclass(frozen=True)
class DeviceInfo:
    kind: Literal["virtual", "cuda"]
    name: str
    compute_capability: tuple[int, int]
    total_bytes: int
    free_bytes: int
    attributes: dict[str, int]
    """Keyed by the name of the `CUdevice_attribute`, without `CU_DEVICE_ATTRIBUTE_`."""
    count: int = 1
    """How many such devices there are."""


@dataclass(frozen=True)
class Describe(Command[DeviceInfo]):
    device: int = 0


# Memory


@dataclass(frozen=True)
class Allocate(Command[int]):
    size: int
    device: int = 0
    managed: bool = False
    """Whether the host would like to map the same address."""
    name: str = ""
    """The student's name for the pointer. It is used only in messages."""


@dataclass(frozen=True)
class Free(Command[None]):
    address: int


ManagedMove = Literal["on-demand", "prefetch"]
"""Why managed memory crosses the bus."""


@dataclass(frozen=True)
class Upload(Command[None]):
    address: int
    data: bytes = field(repr=False)
    stream: int = 0
    pinned: bool = False
    blocking: bool = True
    migration: bool = False
    """Whether the driver moves managed or mapped memory by itself, which races with nothing."""
    managed: ManagedMove | None = None


@dataclass(frozen=True)
class Download(Command[bytes]):
    """Copy to the host. The reply is immediate, but the runner may defer delivering it.

    For an asynchronous copy, the runner writes the data only once the program has synchronised.
    """

    address: int
    size: int
    stream: int = 0
    pinned: bool = False
    blocking: bool = True
    migration: bool = False
    managed: ManagedMove | None = None


@dataclass(frozen=True)
class Copy(Command[None]):
    target: int
    source: int
    size: int
    stream: int = 0


@dataclass(frozen=True)
class Fill(Command[None]):
    """Write `count` copies of a pattern of 1, 2 or 4 bytes."""

    address: int
    pattern: bytes
    count: int
    stream: int = 0


@dataclass(frozen=True)
class Use:
    """A launch, a copy or a fill that uses some bytes."""

    work: str
    """In words, such as "the kernel add"."""
    place: Place | None
    is_write: bool


@dataclass(frozen=True)
class FindPendingUse(Command[Use | None]):
    """Ask for work that the host has not waited for, and that its own access would race with.

    Launches are tracked from the first asking.
    """

    address: int
    size: int
    is_write: bool


# Kernels


@dataclass(frozen=True)
class Parameter:
    offset: int
    size: int


@dataclass(frozen=True)
class Span:
    address: int
    size: int


@dataclass(frozen=True)
class Module:
    handle: int
    kernels: dict[str, tuple[Parameter, ...]]
    """Where each kernel's parameters lie in `Launch.parameters`."""
    variables: dict[str, Span]
    """The module's `__device__` and `__constant__` variables."""


CPP_MARK = b"// @language c++"


@dataclass(frozen=True)
class LoadModule(Command[Module]):
    """Load PTX text.

    `checked_ptx` is a second build of the same kernels, for the virtual GPU's detectors only. In
    it, each indexing of an array is preceded by a comment that gives the array's name and, for
    each axis, the index and the extent as 64-bit registers or literals:

        // @index tile %rd7 16 %rd9 16

    A checked build of C++ holds `CPP_MARK`, and may lack any of the kernels. It describes the
    student's variables by their symbol, name, kind, bytes in an element, extents ("-" for none),
    and the line (0 if unknown) and percent-encoded file of their declaration:

        // @variable _ZZ1kE4tile tile plain 4 [16][17] 12 matmul.cu

    A mark after a load says that its results are undefined where a predicate is false:

        // @masked %p1 %r2 %r3
    """

    ptx: bytes = field(repr=False)
    checked_ptx: bytes = field(default=b"", repr=False)
    student_files: dict[str, str] = field(default_factory=dict)
    """Maps each `.file` directive that names a student's file to the name to show."""


@dataclass(frozen=True)
class UnloadModule(Command[None]):
    module: int


@dataclass(frozen=True)
class KernelInfo:
    registers: int
    shared_bytes: int
    local_bytes: int
    constant_bytes: int
    max_threads: int
    spill_bytes: int = 0
    """The bytes of the code's spill stores and spill loads, added together."""


@dataclass(frozen=True)
class DescribeKernel(Command[KernelInfo]):
    """Ask for a kernel's resources. This assembles the module, so it is sent only on demand."""

    module: int
    kernel: str


@dataclass(frozen=True)
class ArrayName:
    """The student's name for an array argument of a launch, and its layout in bytes."""

    name: str
    address: int
    itemsize: int
    """0 for a pointer that points to no device memory."""
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    parameter: int | None = None
    """The offset of its pointer in `Launch.parameters`, if that may reach only these elements."""


@dataclass(frozen=True)
class Launch(Command[str]):
    """Launch a kernel. The reply is what it printed."""

    module: int
    kernel: str
    grid: Dim3
    block: Dim3
    parameters: bytes
    shared_bytes: int = 0
    stream: int = 0
    cooperative: bool = False
    shared_limit: int = 0
    """The kernel's opt-in limit on dynamic shared memory, if the program set one."""
    title: str = ""
    """The kernel's name as the student wrote it. `kernel` may be mangled."""
    arrays: tuple[ArrayName, ...] = ()
    device: int = 0


@dataclass(frozen=True)
class TakeFault(Command[str]):
    """Ask which `CUresult` a card would give for the launches since the last asking, or "".

    The virtual GPU runs on past a bad access, so the launch itself does not fail.
    """


@dataclass(frozen=True)
class StartTrial(Command[None]):
    """An autotuner is about to time one configuration.

    The trial's work is done and checked, but left out of the ledger and of any recording. So that
    nothing can be gained by it, downloads fail and memory is restored when it ends.
    """


@dataclass(frozen=True)
class EndTrial(Command[tuple[str, ...]]):
    """The reply names the arrays that the trial updated in place, as far as the device knows."""


# Streams and events. The runner numbers them from 1; an event exists once it is recorded.


@dataclass(frozen=True)
class CreateStream(Command[None]):
    stream: int
    blocking: bool = True
    """Whether it synchronises with the default stream."""
    device: int = 0


@dataclass(frozen=True)
class RecordEvent(Command[None]):
    event: int
    stream: int = 0
    timed: bool = True


@dataclass(frozen=True)
class WaitEvent(Command[None]):
    event: int
    stream: int = 0


@dataclass(frozen=True)
class Synchronize(Command[None]):
    """The host waits for one stream, one event or one device; given none, for everything."""

    stream: int | None = None
    event: int | None = None
    device: int | None = None


@dataclass(frozen=True)
class Elapsed(Command[float]):
    """Seconds between two events: measured on a card, modelled on the virtual GPU."""

    start: int
    end: int


Transfer = Upload | Download | Copy | Fill
Ordering = CreateStream | RecordEvent | WaitEvent | Synchronize
ProgramCommand = (
    Describe
    | Allocate
    | Free
    | Transfer
    | FindPendingUse
    | LoadModule
    | UnloadModule
    | DescribeKernel
    | Launch
    | TakeFault
    | StartTrial
    | EndTrial
    | Ordering
    | Elapsed
)
