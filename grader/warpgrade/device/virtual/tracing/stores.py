"""Describes a store or an operation in a thread's history, with the loads that went into it."""

import functools
from dataclasses import dataclass, replace
from typing import Self

from warpgrade.device.ptx.syntax import TYPE_BYTES
from warpgrade.device.virtual.instructions.table import Opcode
from warpgrade.device.virtual.tracing.history import (
    History,
    element_name,
)
from warpgrade.device.virtual.tracing.inputs import Inputs, Load, inputs_of, is_input, loads_of
from warpgrade.device.virtual.tracing.numbers import number_text, operand_types
from warpgrade.device.virtual.tracing.replays import Replays, Store
from warpgrade.device.virtual.tracing.visits import atomic_operation
from warpgrade.protocol.commands import Span
from warpgrade.protocol.tracing import KernelWrite, NonFinite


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
            reads=self.inputs.reads,
            computed_at=history.place(maker.position) if maker and is_computed else None,
        )

    @functools.cached_property
    def inputs(self) -> Inputs:
        """Those of the value and of its address."""
        return inputs_of(self.history, self.position, (0, self.argument))

    def copied_load(self) -> Load | None:
        """The load whose value was stored unchanged, if there is one."""
        history, source = self.history, self.history.made_by(self.position, self.argument)
        if self.is_atomic or not source or not is_input(history, source):
            return None
        is_plain = not atomic_operation(history.step(source.position))
        return loads_of(history, source)[0] if is_plain else None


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
        inputs_of(history, position).reads,
    )
