"""One thread's recorded steps: their operands, their accesses, and where each argument came from.

A *position* numbers a step in the order in which the thread ran them.
"""

import ctypes
import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from warpgrade.device.virtual.instructions.table import HALVES
from warpgrade.device.virtual.ir.steps import Row, Step, is_wide
from warpgrade.device.virtual.machine import addresses
from warpgrade.device.virtual.machine.state import WARP, AccessKind, Block, Warp
from warpgrade.device.virtual.runtime.names import Array
from warpgrade.device.virtual.runtime.run import Run, WarpContext
from warpgrade.device.virtual.tracing.numbers import number_text, row_types
from warpgrade.device.virtual.tracing.probe import Probe, lane_bytes
from warpgrade.findings import Place
from warpgrade.protocol.commands import Span

_NO_WARP = Warp(block=ctypes.pointer(Block()))


class Source(NamedTuple):
    """A result of an earlier step."""

    position: int
    result: int


@dataclass(frozen=True)
class Element:
    """One value that a load or a store moved."""

    name: str
    value: str
    span: Span


def array_at(run: Run, index: int, address: int) -> Array | None:
    """The array that the step numbered `index` meant. Naming it needs no running warp."""
    return WarpContext(run, ctypes.addressof(_NO_WARP), index).array_at(address)


def element_name(run: Run, index: int, address: int) -> str:
    """Such as "a[3]". A member of a struct also gets its offset, as its name is not known."""
    array, access = array_at(run, index, address), run.program.steps[index].access
    if not array:
        return f"address {address:#x}"
    is_member = access and access.element_bytes < array.itemsize
    offset = f" at byte {(address - array.start) % array.itemsize}" if is_member else ""
    return array.element(address) + offset


def is_private(address: int) -> bool:
    slot = addresses.slot_of(address)
    return slot in addresses.LOCAL_SLOTS or slot == addresses.PARAMETER_SLOT


def is_shared(address: int) -> bool:
    return addresses.slot_of(address) in addresses.SHARED_SLOTS


class History:
    def __init__(self, run: Run, probe: Probe, block: int, thread: int, half: str = "") -> None:
        """`half` is the PTX type to assume of 16 bits that no instruction treats as a float."""
        self.run, self.block, self.thread, self._half = run, block, thread, half
        self.thread_name = run.thread_name(thread, block)
        records, self.after_gap = probe.records()
        self.indices: list[int] = records["index"].tolist()
        self.clocks: list[int] = records["clock"].tolist()
        self._operands = records["operands"]

    def __len__(self) -> int:
        return len(self.indices)

    def step(self, position: int) -> Step:
        return self.run.program.steps[self.indices[position]]

    def place(self, position: int) -> Place | None:
        """A step's line. Inside a library's function, that is the last line before the call."""
        places = (self.step(earlier).place for earlier in range(position, -1, -1))
        return next(filter(None, places), self.run.launch.origin)

    def results(self, position: int) -> list[int]:
        """Their bits. A step that runs in Python has none recorded."""
        return self._bits(position)[: len(self.step(position).results)]

    def arguments(self, position: int) -> list[int]:
        return self._bits(position)[len(self.step(position).results) :]

    def _bits(self, position: int) -> list[int]:
        step = self.step(position)
        sizes = () if step.action else map(lane_bytes, (*step.results, *step.arguments))
        pairs = zip(sizes, self._operands[position].tolist(), strict=False)
        lane = self.thread % WARP
        return [raw % (1 << 8 * size) if size else raw >> lane & 1 for size, raw in pairs]

    def text(self, row: Row, bits: int, size: int) -> str:
        kind = row_types(self.run.program).get(row, "")
        if size == 2 and self._half and kind not in HALVES:
            kind = self._half
        return number_text(bits, size, kind)

    def address(self, position: int) -> int:
        step = self.step(position)
        whole = int(self._operands[position, len(step.results)]) + step.immediate
        return whole % (1 << (64 if is_wide(step.arguments[0]) else 32))

    def gives_no_row(self, position: int) -> bool:
        """Whether an access is an `ldmatrix` that needs no address from this lane."""
        is_matrix = self.step(position).opcode.startswith("ldmatrix")
        return is_matrix and self.arguments(position) == [0]

    def elements(self, position: int) -> Iterator[Element]:
        """What a load or an atomic read, or else what a store wrote."""
        step, start = self.step(position), self.address(position)
        assert step.access
        rows = step.results or step.arguments[1:]
        values = self.results(position) or self.arguments(position)[1:]
        index, width = self.indices[position], step.access.element_bytes
        array = array_at(self.run, index, start)
        # One wide register may hold several elements.
        size = array.itemsize if array and 1 < array.itemsize < width else width
        for number, (row, bits) in enumerate(zip(rows, values, strict=True)):
            for offset in range(0, width - size + 1, size):
                address = start + number * width + offset
                name, value = element_name(self.run, index, address), bits >> 8 * offset
                yield Element(name, self.text(row, value, size), Span(address, size))

    def source_lane(self, position: int) -> int:
        """The lane whose value a shuffle gave this thread."""
        _, amount, shape, _ = self.arguments(position)
        lane, amount, segment = self.thread % WARP, amount % WARP, shape >> 8 & 31
        wanted = {
            "up": lane - amount,
            "down": lane + amount,
            "bfly": lane ^ amount,
            "idx": lane & segment | amount & ~segment,
        }[self.step(position).handler.name.rpartition(".")[2]]
        is_in_range = self.results(position)[1]
        return wanted % WARP if is_in_range else lane

    def sources(self, position: int) -> tuple[Source | None, ...]:
        """Where each argument came from. None for a constant, an index or a parameter."""
        return self._links[0][position]

    def own_store(self, source: Source) -> tuple[int, int] | None:
        """The position and the argument of this thread's own store, if a load got its value."""
        return self._links[1].get(source)

    @functools.cached_property
    def _links(self) -> tuple[list[tuple[Source | None, ...]], dict[Source, tuple[int, int]]]:
        steps, numbers = self.run.program.steps, dict[Row, int]()
        rows = {
            index: [
                [numbers.setdefault(row, len(numbers)) for row in side]
                for side in (steps[index].arguments, steps[index].results)
            ]
            for index in set(self.indices)
        }
        latest: dict[int, Source] = {}
        stored: dict[tuple[int, int], tuple[int, int]] = {}
        sources, reloads = [], {}
        for position, index in enumerate(self.indices):
            if position == self.after_gap:
                latest, stored = {}, {}
            arguments, results = rows[index]
            sources.append(tuple(map(latest.get, arguments)))
            for result, row in enumerate(results):
                latest[row] = Source(position, result)
            if (access := steps[index].access) and access.kind != AccessKind.ATOMIC:
                start, size = self.address(position), access.element_bytes
                for number in range(access.elements):
                    # Another thread may have written since, so the bits must match too.
                    bits = int(self._operands[position, number + (not results)]) % (1 << 8 * size)
                    key = start + number * size, bits
                    if not results:
                        stored[key] = position, 1 + number
                    elif key in stored:
                        reloads[Source(position, number)] = stored[key]
        return sources, reloads

    def behind(self, position: int, arguments: Iterable[int] = ()) -> list[Source]:
        """In order, the results that went into some or else all of its arguments."""
        own, seen = self.sources(position), set[Source]()
        pending = [own[argument] for argument in arguments] or list(own)
        while pending:
            if (source := pending.pop()) and source not in seen:
                seen.add(source)
                # The row that a thread loads for ldmatrix goes to other lanes, and not to itself.
                if self.step(source.position).opcode.startswith("ldmatrix"):
                    continue
                pending += self.sources(source.position)
                if store := self.own_store(source):
                    pending.append(self.sources(store[0])[store[1]])
        return sorted(seen)

    def made_by(self, position: int, argument: int) -> Source | None:
        """The result that an argument is an unchanged copy of, through moves and own stores."""
        while source := self.sources(position)[argument]:
            step = self.step(source.position)
            if store := self.own_store(source):
                position, argument = store
            elif step.is_copy and len(step.arguments) == 1:
                position, argument = source.position, 0
            elif step.opcode.startswith("selp") and len(step.arguments) == 3:
                position, argument = source.position, 1 - self.arguments(source.position)[2]
            else:
                break
        return source
