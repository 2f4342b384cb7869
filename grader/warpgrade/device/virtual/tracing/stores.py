"""Describes a store or an operation in a thread's history, with the loads that went into it."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from warpgrade.device.ptx.syntax import TYPE_BYTES
from warpgrade.device.virtual.instructions.table import Opcode
from warpgrade.device.virtual.tracing.history import (
    Element,
    History,
    element_name,
    is_private,
    is_shared,
)
from warpgrade.device.virtual.tracing.numbers import is_shuffle, number_text, operand_types
from warpgrade.device.virtual.tracing.replays import Replays, Store
from warpgrade.device.virtual.tracing.visits import atomic_operation
from warpgrade.protocol.commands import Span
from warpgrade.protocol.tracing import KernelWrite, NonFinite, Read, Reads

FIRST_READS, LAST_READS = 4, 2
_SEARCHED_LOADS = 128


def describe_write(store: Store, address: int) -> KernelWrite:
    """All that is known of a store without following its thread."""
    run, step = store.run, store.run.program.steps[store.index]
    return KernelWrite(
        run.thread_name(store.thread, store.block),
        run.title,
        run.place_of(step),
        run.launch.origin,
        run.launch.grid,
        run.launch.block,
        element_name(run, store.index, address),
        atomic=atomic_operation(step),
        count=store.count,
    )


@dataclass(frozen=True)
class FollowedStore:
    """A store or an atomic, in its thread's history. `span` is the part of it that matters."""

    store: Store
    span: Span
    history: History
    position: int

    @classmethod
    def of(cls, replays: Replays, store: Store, span: Span) -> Self:
        history = replays.history(store.block, store.thread, store.moment)
        keys = list(zip(history.indices, history.clocks, strict=True))
        return cls(store, span, history, keys.index((store.index, store.moment.clock)))

    @property
    def is_atomic(self) -> bool:
        return bool(atomic_operation(self.history.step(self.position)))

    @property
    def argument(self) -> int:
        """The number of the argument that holds the value. A store may write a whole vector."""
        step = self.history.step(self.position)
        assert step.access
        if self.is_atomic:
            return len(step.arguments) - 1
        offset = self.span.address - self.history.address(self.position)
        return 1 + min(max(offset // step.access.element_bytes, 0), step.access.elements - 1)

    def describe(self) -> KernelWrite:
        history, position = self.history, self.position
        if self.is_atomic:
            row, bits = history.step(position).results[0], history.arguments(position)[-1]
            value = history.text(row, bits, next(history.elements(position)).span.size)
        else:
            ends = ((it.span.address + it.span.size, it) for it in history.elements(position))
            value = next(element.value for end, element in ends if end > self.span.address)
        maker = history.made_by(position, self.argument)
        is_computed = maker is not None and not history.step(maker.position).access
        return replace(
            describe_write(self.store, self.span.address),
            place=history.place(position),
            value=value,
            reads=_reads(history, position, self._behind),
            computed_at=history.place(maker.position) if maker and is_computed else None,
        )

    def load_of(self, read: Read) -> tuple[int, Element] | None:
        """The position and the element of one of the reads that `describe` listed."""
        loads = _inputs(self.history, self._behind)
        ends = (*loads[:_SEARCHED_LOADS], *loads[_SEARCHED_LOADS:][-_SEARCHED_LOADS:])
        found = ((at, it) for at in ends for it in self.history.elements(at))
        return next(((at, it) for at, it in found if Read(it.name, it.value) == read), None)

    def copied_load(self) -> tuple[int, Element] | None:
        """The load whose value was stored unchanged, if there is one."""
        history, source = self.history, self.history.made_by(self.position, self.argument)
        if self.is_atomic or not source or not _inputs(history, [source.position]):
            return None
        step, elements = history.step(source.position), list(history.elements(source.position))
        element = elements[source.result * len(elements) // len(step.results)]
        return None if atomic_operation(step) else (source.position, element)

    @functools.cached_property
    def _behind(self) -> list[int]:
        return self.history.behind(self.position, (0, self.argument))


def describe_birth(history: History, position: int, is_in_maths_function: bool) -> NonFinite:
    step = history.step(position)
    kinds = operand_types(step) or (Opcode(step.opcode).type,)
    values = (*history.results(position)[:1], *history.arguments(position))
    pairs = zip(values, kinds, strict=False)
    result, *operands = (number_text(bits, TYPE_BYTES[kind], kind) for bits, kind in pairs)
    return NonFinite(
        history.thread_name,
        history.run.title,
        history.place(position),
        "" if is_in_maths_function else Opcode(step.opcode).name,
        tuple(operands),
        result,
        kinds[0],
        _reads(history, position, history.behind(position)),
    )


def _inputs(history: History, positions: Iterable[int]) -> list[int]:
    """Those that load from memory which is not the thread's own."""
    return [it for it in positions if history.is_load(it) and not is_private(history.address(it))]


def _reads(history: History, position: int, behind: Sequence[int]) -> Reads:
    steps = map(history.step, behind)
    has_other_lanes = any(is_shuffle(it) or it.opcode.startswith("wmma.mma") for it in steps)
    loads = _inputs(history, behind)
    if is_indirect := not loads and not has_other_lanes:
        loads = _inputs(history, range(position))[-FIRST_READS:]
    # A value that is loaded again, as in a second pass over a row, is listed once.
    distinct = {(history.address(it), *history.results(it)): it for it in reversed(loads)}
    loads = sorted(distinct.values())
    total = sum(len(history.step(each).results) for each in loads)
    if total > FIRST_READS + LAST_READS:  # Zeros in shared memory are mostly a tile's padding.
        telling = (
            it for it in loads if any(history.results(it)) or not is_shared(history.address(it))
        )
        loads = list(telling) or loads
    ends = sorted({*loads[:FIRST_READS], *loads[-LAST_READS:]})
    reads = [Read(it.name, it.value) for each in ends for it in history.elements(each)]
    listed = (*reads[:FIRST_READS], *reads[FIRST_READS:][-LAST_READS:])
    return Reads(listed, max(total - len(listed), 0), has_other_lanes, is_indirect)
