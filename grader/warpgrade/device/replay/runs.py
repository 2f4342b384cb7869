"""Finds the runs of a block of bytes that were copied from other blocks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

LEAST_RUN_BYTES = 32
"""A shorter run could match by chance, so it counts only at the edge of a block or of a run."""

_PROBE_BYTES = (1024, LEAST_RUN_BYTES)
_MAX_WASTED_BYTES = 2**30
"""The budget for searches that find nothing, which is about a second of work."""


@dataclass(frozen=True)
class Run:
    """`size` bytes at `start`, which were copied from `offset` in the block numbered `source`."""

    start: int
    size: int
    source: int
    offset: int

    @property
    def end(self) -> int:
        return self.start + self.size


def rebuild(data: bytes, runs: Sequence[Run], sources: Mapping[int, bytes]) -> bytes:
    """Return `data` with each run replaced by the current bytes of its source."""
    fresh = bytearray(data)
    for run in runs:
        fresh[run.start : run.end] = memoryview(sources[run.source])[run.offset :][: run.size]
    return bytes(fresh)


def gaps(size: int, runs: Sequence[Run]) -> Iterator[tuple[int, int]]:
    """The start and end of each stretch that no run covers."""
    ordered = sorted(runs, key=lambda run: run.start)
    starts, ends = [0, *(run.end for run in ordered)], [*(run.start for run in ordered), size]
    return ((start, end) for start, end in zip(starts, ends, strict=True) if start < end)


def is_uniform(data: bytes, unit: int) -> bool:
    return data[unit:] == data[:-unit]


class Sources:
    """Blocks that may have been copied from. Runs begin and end at multiples of `unit` bytes."""

    def __init__(self, unit: int) -> None:
        self._unit = unit
        self._blocks: dict[int, bytes] = {}
        self._cursors: dict[int, int] = {}
        # An edge is the start of a block or the end of a run found in it. Chunks nearly always
        # start at one. Edges are indexed by the unit that follows them, and marked once a run
        # starts there.
        self._edges: dict[bytes, dict[tuple[int, int], bool]] = defaultdict(dict)
        self._wasted_bytes = 0

    def add(self, source: int, data: bytes) -> None:
        self._blocks[source] = data
        self._advance(source, 0)

    def trace(self, data: bytes) -> list[Run]:
        """Find the runs of `data` that were copied from the sources."""
        runs: list[Run] = []
        position, step = 0, self._unit
        last_probe = (len(data) - LEAST_RUN_BYTES) // self._unit * self._unit
        while position < len(data):
            if run := self._run_at(data, position):
                run = self._grown_backwards(data, run, runs[-1].end if runs else 0)
                runs.append(run)
                self._use(run)
                position, step = run.end, self._unit
            else:
                # Double the stride, so that a block that was not copied costs few searches.
                overshoots = position < last_probe < position + step
                position, step = last_probe if overshoots else position + step, 2 * step
        return runs

    def _use(self, run: Run) -> None:
        first = self._blocks[run.source][run.offset : run.offset + self._unit]
        self._edges[first][run.source, run.offset] = True
        self._advance(run.source, run.offset + run.size)

    def _advance(self, source: int, offset: int) -> None:
        self._cursors[source] = offset
        if following := self._blocks[source][offset : offset + self._unit]:
            self._edges[following].setdefault((source, offset), False)

    def _run_at(self, data: bytes, start: int) -> Run | None:
        runs = self._from_edges(data, start)
        # Prefer the end of a block to a longer run, which may be stale data in a reused buffer.
        last = (run for run in runs if run.offset and self._ends_its_source(run))
        best = next((run for run in last if not self._is_used(run)), None)
        best = best or max(runs, key=lambda run: run.size, default=None)
        if best and (best.end == len(data) or self._ends_its_source(best)):
            return best
        found = self._search(data, start) or self._tail(data, start) or self._overlap(data, start)
        return max(filter(None, (best, found)), key=lambda run: run.size, default=None)

    def _from_edges(self, data: bytes, start: int) -> list[Run]:
        """The runs that start at an edge: unused edges first, and then newest first."""
        edges = self._edges.get(data[start : start + self._unit], {})
        ordered = [
            edge for used in (False, True) for edge in reversed(edges) if edges[edge] == used
        ]
        runs = (self._grown(data, start, *edge) for edge in ordered)
        return [run for run in runs if self._is_reliable(data, run)]

    def _is_used(self, run: Run) -> bool:
        first = self._blocks[run.source][run.offset : run.offset + self._unit]
        return self._edges[first].get((run.source, run.offset), False)

    def _is_reliable(self, data: bytes, run: Run) -> bool:
        if run.size >= LEAST_RUN_BYTES or self._ends_its_source(run):
            return run.size > 0
        # A few zeros are more likely the start of a count than of an input.
        return run.end == len(data) and any(data[run.start : run.end])

    def _ends_its_source(self, run: Run) -> bool:
        return run.offset + run.size == len(self._blocks[run.source])

    def _search(self, data: bytes, start: int) -> Run | None:
        for size in _PROBE_BYTES:
            probe = data[start : start + size]
            if len(probe) < LEAST_RUN_BYTES or is_uniform(probe, self._unit):
                return None
            for source, block in self._blocks.items():
                if self._wasted_bytes > _MAX_WASTED_BYTES:
                    return None
                for offset in (block.find(probe, each) for each in (self._cursors[source], 0)):
                    if offset >= 0 and offset % self._unit == 0:
                        return self._grown(data, start, source, offset)
                self._wasted_bytes += len(block) + _PROBE_BYTES[0]
        return None

    def _tail(self, data: bytes, start: int) -> Run | None:
        """Match a short last chunk, which overlaps the chunk before it or is sent first."""
        for source, cursor in self._cursors.items() if start == 0 else ():
            block = self._blocks[source]
            is_next = 0 < len(block) - cursor < LEAST_RUN_BYTES
            for size in range(min(LEAST_RUN_BYTES, len(block)), 0, -self._unit):
                tail = block[-size:]
                if data.startswith(tail) and (is_next or (cursor == 0 and any(tail))):
                    return Run(0, size, source, len(block) - size)
        return None

    def _overlap(self, data: bytes, start: int) -> Run | None:
        """Match the rest of a short chunk whose start the previous run has already covered."""
        for back in range(self._unit, min(LEAST_RUN_BYTES, start + 1), self._unit):
            for run in self._from_edges(data, start - back):
                if run.size > back and not self._is_used(run):
                    return Run(start, run.size - back, run.source, run.offset + back)
        return None

    def _grown(self, data: bytes, start: int, source: int, offset: int) -> Run:
        size = _common_prefix_size(_view(data)[start:], _view(self._blocks[source])[offset:])
        return Run(start, size - size % self._unit, source, offset)

    def _grown_backwards(self, data: bytes, run: Run, limit: int) -> Run:
        before = _view(self._blocks[run.source])[: run.offset]
        more = _common_prefix_size(_view(data)[limit : run.start][::-1], before[::-1])
        more -= more % self._unit
        return Run(run.start - more, run.size + more, run.source, run.offset - more)


def _view(data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(data, np.uint8)


def _common_prefix_size(one: NDArray[np.uint8], other: NDArray[np.uint8]) -> int:
    size, done = min(one.size, other.size), 0
    while done < size:
        end = min(size, 8 * done + 256)
        differs = one[done:end] != other[done:end]
        if differs.any():
            return done + int(differs.argmax())
        done = end
    return size
