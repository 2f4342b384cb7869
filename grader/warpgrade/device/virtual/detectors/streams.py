"""Races between streams: work on the same bytes with no event or synchronisation between."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from warpgrade.device.virtual.detectors.log import Log
from warpgrade.device.virtual.detectors.shadows import footprint
from warpgrade.device.virtual.memory import Allocation
from warpgrade.findings import Place
from warpgrade.model.timeline import Clock, Timeline

_VERBS = {footprint.READ: "read", footprint.WRITTEN: "written", footprint.UPDATED: "updated"}


@dataclass(frozen=True)
class Touch:
    allocation: Allocation
    how: int
    """As in a footprint."""
    edges: NDArray[np.intp]
    """Offsets at which its runs of bytes start and end, in turn."""

    @classmethod
    def of_range(cls, allocation: Allocation, how: int, offset: int, size: int) -> "Touch":
        return cls(allocation, how, np.array([offset, offset + size] if size else [], np.intp))

    def first_shared(self, other: "Touch") -> int | None:
        if self.how == other.how != footprint.WRITTEN:
            return None
        for one, two in ((self, other), (other, self)):
            starts = one.edges[::2]
            inside = starts[np.searchsorted(two.edges, starts, "right") % 2 == 1]
            if inside.size:
                return int(inside[0])
        return None


def take_footprint(allocation: Allocation) -> Iterator[Touch]:
    marks = allocation.footprint
    words = np.flatnonzero(marks)
    first = int(words[0]) if words.size else 0
    used = marks[first : int(words[-1]) + 1 if words.size else 0]
    for how in _VERBS:
        nibbles = (used >> how & 15).astype(np.uint8)
        if nibbles.any():
            bits = np.unpackbits(nibbles[:, None], axis=1, count=4, bitorder="little").ravel()
            edges = np.flatnonzero(np.diff(bits, prepend=np.uint8(0), append=np.uint8(0)))
            yield Touch(allocation, how, edges + 4 * first)
    used[:], allocation.region.touched = 0, 0


@dataclass(frozen=True)
class _Work:
    touch: Touch
    stream: int
    tick: int
    place: Place | None
    what: str


def _stream_name(stream: int) -> str:
    if stream > 0:
        return f"stream {stream}"
    return f"the default stream of device {-stream}" if stream else "the default stream"


class Streams:
    def __init__(self, timeline: Timeline, log: Log) -> None:
        self._timeline, self._log = timeline, log
        self._pending: dict[int, dict[tuple[int, int, bytes], _Work]] = defaultdict(dict)

    def forget(self, allocation: Allocation) -> None:
        self._pending.pop(allocation.start, None)

    def check(
        self, touch: Touch, stream: int, clock: Clock, place: Place | None, what: str
    ) -> None:
        """`clock` holds what this work comes after."""
        pending = self._pending[touch.allocation.start]
        work = _Work(touch, stream, clock.ticks[stream], place, what)
        for key, earlier in list(pending.items()):
            if self._timeline.host.ticks.get(earlier.stream, 0) >= earlier.tick:
                del pending[key]
            elif clock.ticks.get(earlier.stream, 0) < earlier.tick:
                offset = touch.first_shared(earlier.touch)
                if offset is not None:
                    self._report(earlier, work, offset)
        pending[stream, touch.how, touch.edges.tobytes()] = work

    def _report(self, earlier: _Work, later: _Work, offset: int) -> None:
        first, second = (
            f"{_VERBS[work.touch.how]} by {work.what} on " + _stream_name(work.stream)
            for work in (earlier, later)
        )
        self._log.report(
            "race",
            later.place,
            f"Byte {offset:,} of {later.touch.allocation.name or 'a device array'} is {first} and "
            f"{second}, and streams run in any order. Put both on one stream, or record an event "
            "after the first and make the second stream wait for it.",
            earlier.place,
            note=second,
            other_note=first,
        )
