"""Races between streams: work on the same bytes with no event or synchronisation in between.

Once a program has a second stream or managed memory, each launch marks the bytes that it uses in a
*footprint*. Each word has 16 bits there: four, one for each byte, for each way of using it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from warpgrade.device.virtual.detectors.base import Detector
from warpgrade.device.virtual.detectors.races import bytes_in_word
from warpgrade.device.virtual.jit.flow import count, each_lane, when
from warpgrade.device.virtual.jit.memory import Array, Struct
from warpgrade.device.virtual.jit.types import U16, U32
from warpgrade.device.virtual.jit.values import Value, maximum
from warpgrade.device.virtual.machine.access import Request
from warpgrade.device.virtual.machine.frame import Frame, subroutine
from warpgrade.device.virtual.machine.state import Region
from warpgrade.device.virtual.runtime.memory import Allocation, MemoryRange
from warpgrade.device.virtual.runtime.names import kernel_title
from warpgrade.device.virtual.runtime.run import Gpu
from warpgrade.findings import Place
from warpgrade.model.timeline import Clock
from warpgrade.protocol.commands import Download, Fill, Launch, Transfer, Upload, Use

READ, WRITTEN, UPDATED = 0, 4, 8
"""The shift of a word's four marks for loads, for stores and for atomics."""

_VERBS = {READ: "read", WRITTEN: "written", UPDATED: "updated"}


@dataclass(frozen=True)
class ByteAccess:
    """The bytes of one allocation that a copy or a launch used in one way."""

    allocation: Allocation
    how: int
    """`READ`, `WRITTEN` or `UPDATED`."""
    edges: NDArray[np.intp]
    """The offsets at which its ranges of bytes start and end, alternately."""

    @classmethod
    def of(cls, used: MemoryRange) -> "ByteAccess":
        edges = [used.offset, used.offset + used.size] if used.size else []
        return cls(used.allocation, WRITTEN if used.is_written else READ, np.array(edges, np.intp))

    def first_conflict(self, other: "ByteAccess") -> int | None:
        """The offset of a byte on which the two accesses conflict, if there is one."""
        if self.how == other.how != WRITTEN:
            return None
        for one, two in ((self, other), (other, self)):
            starts = one.edges[::2]
            inside = starts[np.searchsorted(two.edges, starts, "right") % 2 == 1]
            if inside.size:
                return int(inside[0])
        return None


@dataclass(frozen=True)
class _PendingAccess:
    access: ByteAccess
    stream: int
    tick: int
    place: Place | None
    what: str


class StreamRaces(Detector):
    def __init__(self, gpu: Gpu) -> None:
        super().__init__(gpu)
        self._pending: dict[int, dict[tuple[int, int, bytes], _PendingAccess]] = defaultdict(dict)
        """For each allocation's address, the accesses that the host has not waited for."""
        self._launch_accesses: list[ByteAccess] = []

    def after_launch(self, launch: Launch, succeeded: bool) -> None:
        if not self.gpu.machine.tracing:
            self._launch_accesses = []
            return
        live = self.gpu.memory.live.values()
        accesses = [a for each in live if each.region.touched for a in _take_footprint(each)]
        self._launch_accesses = accesses if succeeded else []

    def on_enqueue(
        self, command: Transfer | Launch, clock: Clock, ranges: Sequence[MemoryRange]
    ) -> None:
        if isinstance(command, Launch):
            if not self._launch_accesses:
                return
            accesses, self._launch_accesses = self._launch_accesses, []
            what = f"the kernel {kernel_title(command)}"
        elif isinstance(command, Upload | Download) and command.migration:
            return
        else:
            accesses = [ByteAccess.of(each) for each in ranges]
            what = "a fill" if isinstance(command, Fill) else "a copy"
        for access in accesses:
            tick = clock.ticks[command.stream]
            self._check(_PendingAccess(access, command.stream, tick, command.origin, what), clock)

    def on_free(self, allocation: Allocation) -> None:
        self._pending.pop(allocation.start, None)

    def pending_use(self, by_host: MemoryRange) -> Use | None:
        """Work that the host has not waited for, and that conflicts with its access."""
        access, waited = ByteAccess.of(by_host), self.gpu.timeline.host.ticks
        for work in self._pending.get(by_host.allocation.start, {}).values():
            is_pending = waited.get(work.stream, 0) < work.tick
            if is_pending and access.first_conflict(work.access) is not None:
                return Use(work.what, work.place, work.access.how != READ)
        return None

    def _check(self, work: _PendingAccess, clock: Clock) -> None:
        """`clock` says how much of each stream's work comes before this work."""
        access = work.access
        pending = self._pending[access.allocation.start]
        for key, earlier in list(pending.items()):
            if self.gpu.timeline.host.ticks.get(earlier.stream, 0) >= earlier.tick:
                del pending[key]
            elif clock.ticks.get(earlier.stream, 0) < earlier.tick:
                offset = access.first_conflict(earlier.access)
                if offset is not None:
                    self._report(earlier, work, offset)
        pending[work.stream, access.how, access.edges.tobytes()] = work

    def _report(self, earlier: _PendingAccess, later: _PendingAccess, offset: int) -> None:
        first, second = (
            f"{_VERBS[work.access.how]} by {work.what} on " + _stream_name(work.stream)
            for work in (earlier, later)
        )
        self.gpu.log.report(
            "race",
            later.place,
            f"Byte {offset:,} of {later.access.allocation.name or 'a device array'} is {first} and "
            f"{second}, and streams run in any order. Put both on one stream, or record an event "
            "after the first and make the second stream wait for it.",
            earlier.place,
            note=second,
            other_note=first,
        )


def _take_footprint(allocation: Allocation) -> Iterator[ByteAccess]:
    """Yield the accesses that an allocation's footprint records, and clear it."""
    marks = allocation.footprint
    words = np.flatnonzero(marks)
    first = int(words[0]) if words.size else 0
    used = marks[first : int(words[-1]) + 1 if words.size else 0]
    for how in _VERBS:
        nibbles = (used >> how & 15).astype(np.uint8)
        if nibbles.any():
            bits = np.unpackbits(nibbles[:, None], axis=1, count=4, bitorder="little").ravel()
            edges = np.flatnonzero(np.diff(bits, prepend=np.uint8(0), append=np.uint8(0)))
            yield ByteAccess(allocation, how, edges + 4 * first)
    used[:], allocation.region.touched = 0, 0


def _stream_name(stream: int) -> str:
    if stream > 0:
        return f"stream {stream}"
    return f"the default stream of device {-stream}" if stream else "the default stream"


def mark_access(
    frame: Frame, machine: Struct, request: Request, is_global: Value, how: int
) -> None:
    """Emit code that marks a request in its allocation's footprint, if footprints are kept."""
    with when(is_global & (machine.tracing != 0), rarely=True):
        frame.call(_mark_footprint, request.region.address, request.mask, how)


@subroutine(3)
def _mark_footprint(frame: Frame, region_address: Value, mask: Value, shift: Value) -> None:
    region, width = Struct(Region, region_address), frame.instruction.width.to(U32)
    marks = Array(region.footprint, U16)
    region.touched = 1
    for lane in each_lane(mask.to(U32)):
        offset = frame.machine.offsets[lane]
        for word in count(maximum(width / 4, 1)):
            marks[offset / 4 + word] |= bytes_in_word(offset, width) << shift
