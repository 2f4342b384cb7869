"""What only the judge may ask of the device. The runner's channel does not accept these."""

from dataclasses import dataclass, field
from typing import Literal

from warpgrade.findings import Place
from warpgrade.protocol.commands import Command, DeviceInfo, Span, Upload
from warpgrade.protocol.ledger import Ledger
from warpgrade.protocol.order import Order
from warpgrade.protocol.tracing import HostElement, Provenance, Thread, Trace

DeviceKind = Literal["virtual", "cuda"]
DeviceChoice = Literal["auto", "cuda", "virtual"]

CONTROL_BYTES = 64
"""The most that counts as a few control values, such as flags and counts."""


@dataclass(frozen=True)
class Open(Command[DeviceInfo]):
    """The first command. It fails with `CUDA_ERROR_NO_DEVICE` and the reason if no card works."""

    kind: DeviceKind = "virtual"
    card: str = "a100"
    """The card that the virtual GPU models."""
    memory_bytes: int | None = None
    """A cap on live allocations, below the device's own."""
    compute_capability: tuple[int, int] | None = None
    """A cap on the reported capability, so that a program builds the same PTX on two devices."""
    devices: int = 1
    """How many devices the virtual GPU has. The cap on memory applies to each."""
    is_interactive: bool = False
    """For `warpgrade run`: send each `Notice`, and have as much memory as the host can spare."""


@dataclass(frozen=True)
class HasFindings:
    """The program's command has caused findings, so the ledger is worth reading."""


@dataclass(frozen=True)
class LaunchProgress:
    """A launch is taking long."""

    started_blocks: int
    seconds: float


Notice = HasFindings | LaunchProgress
"""What the device may send to the program before the reply to its command."""


@dataclass(frozen=True)
class Configure(Command[None]):
    """How the virtual GPU runs launches from now on. A card ignores it.

    Counting runs the plain build of a kernel; checking alone runs the checked build. Accesses
    outside an allocation are reported whatever the settings.
    """

    checks: bool = True
    counters: bool = False
    instruction_budget: int = 500_000_000
    """Warp instructions that one block may run before it counts as never ending."""
    plain: bool = False
    """Run the plain build even where nothing is counted."""
    order: Order | None = None


@dataclass(frozen=True)
class AnswerRunner(Command[None]):
    """Start or stop answering the runner. While stopped, the runner's commands wait."""

    runner: bool


@dataclass(frozen=True)
class StartRecording(Command[None]):
    """Remember all live memory as it is now, and every command of the runner from here on."""

    keep_downloads: bool = False
    """Also keep the data of downloads, which `TraceHost` and `ReadDownloads` need."""


@dataclass(frozen=True)
class StopRecording(Command[None]):
    """Stop recording."""


@dataclass(frozen=True)
class DisconnectRunner(Command[None]):
    """Take no more commands from the runner, ever."""


@dataclass(frozen=True)
class ReadDownloads(Command[tuple[bytes, ...]]):
    """Fetch the data of each download in the recording, or in its latest replay."""


@dataclass(frozen=True)
class HostWork:
    """Something that the host made of the data, and sent to the device."""

    kind: Literal["value", "upload", "code"]
    place: Place | None


@dataclass(frozen=True)
class FindHostWork(Command[HostWork | None]):
    """Compare the last two recordings, which are of one call on different data.

    Values that differ are followed through a replay, if the back end can see inside kernels. They
    count only if they reach the `outputs`, or the downloads with these numbers.
    """

    outputs: tuple[Span, ...]
    downloads: tuple[int, ...]
    order: Order | None = None


@dataclass(frozen=True)
class Untraced:
    """Counts of bytes that the host must have computed, as they match no input or download."""

    output_bytes: tuple[int, ...] = ()
    upload_bytes: int = 0
    upload: Place | None = None
    """The line of the upload with the most such bytes."""


@dataclass(frozen=True)
class TraceHost(Command[Untraced]):
    """Work out how the recorded call moved data from the host `inputs` and to the `outputs`."""

    inputs: tuple[bytes, ...] = field(repr=False)
    outputs: tuple[bytes, ...] = field(repr=False)
    unit: int
    """The size in bytes of the smallest element."""


@dataclass(frozen=True)
class Replay(Command[tuple[bytes, ...]]):
    """Restore memory, poison what the recording allocated, write `inputs`, and run it again.

    After `TraceHost`, it moves `host_inputs` as the host moved its own, and replies with the host
    outputs.
    """

    inputs: tuple[Upload, ...]
    host_inputs: tuple[bytes, ...] = field(default=(), repr=False)
    plain: bool = False
    order: Order | None = None
    """These two are as in `Configure`, for this replay alone."""


@dataclass(frozen=True)
class TimeReplay(Command[float]):
    """Replay, and reply with the seconds taken: measured on a card, modelled otherwise.

    With no `inputs`, it reuses those of the previous replay.
    """

    inputs: tuple[Upload, ...] = ()


@dataclass(frozen=True)
class ReadLedger(Command[Ledger]):
    """Fetch the runner's or the replay's entries, and all findings, since the last reading."""


@dataclass(frozen=True)
class Follow(Command[tuple[Trace, ...]]):
    """Trace this thread of each launch from now on, or none. Replies with the traces so far."""

    thread: Thread | None


@dataclass(frozen=True)
class FindOrigin(Command[Provenance | None]):
    """Replay as often as it takes to tell where one element's value came from.

    The reply is None if a replay does not give that value, or takes too long.
    """

    replay: Replay
    element: int | HostElement
    """Its address, if it is on the device."""
    value: bytes
    dtype: str
    two_byte_dtype: str = ""
    """The type of every argument with items of two bytes, if they agree. PTX seldom shows it."""


ControlCommand = (
    Open
    | Configure
    | AnswerRunner
    | StartRecording
    | StopRecording
    | DisconnectRunner
    | ReadDownloads
    | FindHostWork
    | TraceHost
    | Replay
    | TimeReplay
    | ReadLedger
    | Follow
    | FindOrigin
)
