"""Asks one question of each replay of a recording, and keeps count of the work that takes."""

import contextlib
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from warpgrade.device.virtual.detectors.base import Detector
from warpgrade.device.virtual.runtime.memory import Allocation, MemoryRange
from warpgrade.device.virtual.runtime.run import Gpu, Run
from warpgrade.device.virtual.runtime.slots import BlockSlot
from warpgrade.device.virtual.tracing.guards import split_branches
from warpgrade.device.virtual.tracing.history import History, is_shared
from warpgrade.device.virtual.tracing.probe import Probe
from warpgrade.model.timeline import Clock
from warpgrade.protocol.commands import Download, Launch, Span, Transfer

MAX_WORK = 250_000_000
"""For all the replays of one explanation, in warp instructions, so that it ends the same way on
any machine. The next figures convert other work to that unit."""
_REPLAY_WORK = 2_000_000
_COMMAND_WORK = 20_000
_RECORD_WORK = 200
_BYTES_A_UNIT = 8


class OutOfWork(Exception):
    """The replays have used up `MAX_WORK`."""


class _Answered(Exception):
    """Ends a replay early."""


class Moment(NamedTuple):
    """A time in a replay: the number of a launch or transfer, and then a probe's clock."""

    command: int
    clock: int = 0


END = Moment(2**62)


@dataclass(frozen=True)
class Store:
    """A kernel's store or atomic."""

    moment: Moment
    run: Run
    index: int
    """The number of its step."""
    block: int
    thread: int
    address: int
    count: int
    """How many writes kernels have made to the watched bytes, up to and with this one."""
    split_branches: frozenset[int]


@dataclass(frozen=True)
class Transferred:
    moment: Moment
    command: Transfer


class _Question(Detector):
    """Watches a replay, and ends it at the moment `until`."""

    def __init__(self, replays: "Replays", until: Moment) -> None:
        super().__init__(replays.gpu)
        self._replays, self.until = replays, until
        self.command = 0
        self.probe: Probe | None = None
        self._is_first_run, self._charged = False, 0

    def start(self, probe: Probe) -> None:
        """A launch is about to run, with this probe."""

    def finish(self, run: Run, probe: Probe) -> None:
        """It has ended or been stopped."""

    def transferred(self, command: Transfer, ranges: Sequence[MemoryRange]) -> None:
        """A copy or a fill has been made."""

    def before_launch(self, launch: Launch) -> None:
        self._next_command()
        self._replays.launches[self.command], self._is_first_run = launch, True

    def before_run(self, run: Run) -> None:
        self._charged = run.instructions_run()
        if self._is_first_run:
            self.probe = Probe(run, self.until.clock if self.until[0] == self.command else None)
            self.start(self.probe)

    def on_pause(self, run: Run, slot: BlockSlot, status: int) -> None:
        if self.probe and self.probe.has_stopped:
            raise _Answered
        self._charge_for(run)
        self._replays.require_work_left()

    def after_run(self, run: Run) -> None:
        self._charge_for(run)
        if self.probe:
            self.probe.detach()
            self.finish(run, self.probe)
        self.probe, self._is_first_run = None, False

    def on_enqueue(
        self, command: Transfer | Launch, clock: Clock, ranges: Sequence[MemoryRange]
    ) -> None:
        if not isinstance(command, Launch):
            self._next_command()
            self.transferred(command, ranges)

    def _next_command(self) -> None:
        self.command += 1
        if Moment(self.command) >= self.until:
            raise _Answered
        self._replays.work += _COMMAND_WORK
        self._replays.require_work_left()

    def _charge_for(self, run: Run) -> None:
        self._replays.work += run.instructions_run() - self._charged
        self._charged = run.instructions_run()


class _LastWrite(_Question):
    def __init__(
        self, replays: "Replays", until: Moment, span: Span, block: int | None, bits: int
    ) -> None:
        super().__init__(replays, until)
        self._span, self._block, self._bits = span, block, bits
        self.found: Store | Transferred | None = None

    def start(self, probe: Probe) -> None:
        if not is_shared(self._span.address):
            probe.watch(self._span.address, self._span.size, None, self._bits)
        elif self.command == self.until.command:
            probe.watch(self._span.address, self._span.size, self._block, self._bits)

    def finish(self, run: Run, probe: Probe) -> None:
        if (notes := probe.notes).writes:
            count = notes.writes + (self.found.count if isinstance(self.found, Store) else 0)
            writer = notes.write_index, notes.write_block, notes.write_thread, notes.write_address
            moment = Moment(self.command, notes.write_clock)
            self.found = Store(moment, run, *writer, count, split_branches(run.program))

    def transferred(self, command: Transfer, ranges: Sequence[MemoryRange]) -> None:
        target, span = ranges[-1], self._span
        offset = span.address - target.allocation.start - target.offset
        if target.is_written and -span.size < offset < target.size:
            self.found = Transferred(Moment(self.command), command)


class _Steps(_Question):
    def __init__(self, replays: "Replays", until: Moment, block: int, thread: int) -> None:
        super().__init__(replays, until)
        self._numbers = block, thread
        self.found: History | None = None

    def start(self, probe: Probe) -> None:
        if self.command == self.until.command:
            probe.follow(*self._numbers)

    def finish(self, run: Run, probe: Probe) -> None:
        if self.command == self.until.command:
            self.found = History(run, probe, *self._numbers, self._replays.half)


class _Downloaded(_Question):
    def __init__(self, replays: "Replays", wanted: Sequence[tuple[bytes, int]], unit: int) -> None:
        super().__init__(replays, END)
        self._wanted, self._unit = wanted, unit
        self.found: dict[int, tuple[int, Moment]] = {}

    def transferred(self, command: Transfer, ranges: Sequence[MemoryRange]) -> None:
        data = ranges[0].data.tobytes() if isinstance(command, Download) else b""
        for rank, (needle, offset) in enumerate(self._wanted):
            if (start := data.find(needle)) >= 0 and start % self._unit == 0:
                address = ranges[0].allocation.start + ranges[0].offset + start + offset
                self.found.setdefault(rank, (address, Moment(self.command)))


class Replays:
    """Each method may raise `OutOfWork`."""

    def __init__(self, gpu: Gpu, replay: Callable[[Detector], None], half: str = "") -> None:
        """`replay` runs the recording from its start, with one more detector."""
        self.gpu, self._replay, self.half = gpu, replay, half
        self.work = 0
        self.launches: dict[int, Launch] = {}
        """Those that have been replayed so far, by their commands' numbers."""

    def last_write(
        self, span: Span, until: Moment, block: int | None = None, required_bits: int = 0
    ) -> Store | Transferred | None:
        """For shared memory, `block` says whose. A store counts if its value has the given bits."""
        self._ask(question := _LastWrite(self, until, span, block, required_bits))
        return question.found

    def history(self, block: int, thread: int, until: Moment) -> History:
        """A thread's steps in the launch of that moment. They may go on a little past it."""
        self._ask(question := _Steps(self, until, block, thread))
        assert question.found is not None
        self.work += _RECORD_WORK * len(question.found)
        return question.found

    def download_of(self, before: bytes, value: bytes, after: bytes) -> tuple[int, Moment] | None:
        """Where and when a value was downloaded, with as many of these neighbours as can be."""
        unit = len(value)
        sides = [(before, after), (before, b""), (b"", after)]
        sides += [(before[-unit:], b""), (b"", after[:unit]), (b"", b"")]
        wanted = [(left + value + right, len(left)) for left, right in dict.fromkeys(sides)]
        # Bytes that are nearly all alike, such as zeros, would match by chance.
        wanted = [each for each in wanted if len(set(each[0])) > 2]
        self._ask(question := _Downloaded(self, wanted, unit))
        return question.found[min(question.found)] if question.found else None

    def launch_given(self, array: Allocation) -> Launch | None:
        """The last launch replayed so far that has a pointer to the array among its arguments."""
        for launch in reversed(self.launches.values()):
            words = struct.iter_unpack("<Q", launch.parameters[: len(launch.parameters) // 8 * 8])
            if any(0 <= word - array.start < array.size for (word,) in words):
                return launch
        return None

    def require_work_left(self) -> None:
        if self.work > MAX_WORK:
            raise OutOfWork

    def _ask(self, question: _Question) -> None:
        self.work += _REPLAY_WORK + self.gpu.memory.used // _BYTES_A_UNIT
        self.require_work_left()
        with contextlib.suppress(_Answered):
            self._replay(question)
