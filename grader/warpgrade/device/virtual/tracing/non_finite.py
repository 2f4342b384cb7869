"""Follows an infinity or a NaN back, through registers, memory and other threads, to its birth.

Only what reached the wrong value is looked at, so a harmless infinity is never blamed. Nor is one
that the program wrote on purpose, such as the start of a maximum: the blame goes to the operation
that turned it into a NaN.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from warpgrade.device.ptx.syntax import TYPE_BYTES
from warpgrade.device.virtual.ir.steps import Constant, Step
from warpgrade.device.virtual.jit.formats import parts
from warpgrade.device.virtual.machine.state import WARP
from warpgrade.device.virtual.tracing.history import History, Source, is_private
from warpgrade.device.virtual.tracing.numbers import (
    FLOAT_TYPES,
    floats_in,
    is_move,
    is_shuffle,
    mixes_fragments,
    operand_types,
)
from warpgrade.device.virtual.tracing.replays import Moment, Replays, Store
from warpgrade.device.virtual.tracing.stores import FollowedStore
from warpgrade.protocol.commands import Span

_EXPONENT_BITS = {2: 0x7C00, 4: 0x7F80 << 16, 8: 0x7FF0 << 48}
"""By a float's size. All are set in an infinity or a NaN."""
_POLYNOMIAL_TERMS = 3

_Lead = tuple[Source, int]
"""A result to look into, and the top 16 bits of the infinity or NaN that it holds. Those bits find
the value among the operands of moves, which may split it or pack it with another."""


@dataclass(frozen=True)
class Birth:
    history: History
    position: int

    @property
    def is_in_maths_function(self) -> bool:
        """False if it meets an infinity from elsewhere, even on a line that calls a function."""
        given = _non_finite_arguments(self.history, self.position)
        if any(self.history.sources(self.position)[argument] for argument, *_ in given):
            return False
        return _is_in_maths_function(self.history, self.position)


def top_bits(bits: int, size: int) -> int:
    return bits >> 8 * size - 16 & 0xFFFF


def _is_in_maths_function(history: History, position: int) -> bool:
    """Whether a step is one of the many that a function such as exp or log is made of."""
    step = history.step(position)
    if step.opcode.startswith(("div", "sqrt", "rsqrt", "rcp.rn", "cvt")):
        return False
    line = [other for other in history.run.program.steps if other.place == step.place]
    terms = [it for it in line if it.opcode.startswith("fma") and _has_constant(it)]
    has_parts = any(it.opcode.startswith(("ex2", "lg2", "call")) for it in line)
    return has_parts or len(terms) >= _POLYNOMIAL_TERMS


def _has_constant(step: Step) -> bool:
    return any(isinstance(row, Constant) for row in step.arguments)


def _holds(bits: int, top: int) -> bool:
    return any(bits >> shift & 0xFFFF == top for shift in range(0, 64, 16))


def _non_finite_arguments(history: History, position: int) -> Iterator[tuple[int, int, float]]:
    """The number, top bits and value of each such argument of floating-point arithmetic."""
    step = history.step(position)
    kinds = operand_types(step)[len(step.results) :]
    for argument, (kind, bits) in enumerate(zip(kinds, history.arguments(position), strict=False)):
        if kind in FLOAT_TYPES:
            form, shifts = parts(kind)
            for shift, value in zip(shifts, floats_in(bits, kind), strict=True):
                if not math.isfinite(value):
                    yield argument, top_bits(bits >> shift, TYPE_BYTES[form]), value


class Search:
    """Its methods may raise `OutOfWork`."""

    def __init__(self, replays: Replays) -> None:
        self._replays = replays

    def behind_store(self, followed: FollowedStore, top: int) -> Birth | None:
        """The birth of the infinity or NaN that memory holds after a store."""
        span = followed.span
        if followed.is_atomic and (exponent := _EXPONENT_BITS.get(span.size)):
            until, block = followed.store.moment, followed.store.block
            spoiler = self._replays.last_write(span, until, block, exponent)
            if not isinstance(spoiler, Store):
                return None
            followed = FollowedStore.of(self._replays, spoiler, span)
            top = top_bits(followed.history.arguments(followed.position)[1], span.size)
        leads = _leads(followed.history, followed.position, top, followed.argument)
        return self._search(followed.history, followed.store.moment, leads)

    def behind_zero(self, followed: FollowedStore) -> Birth | None:
        """The birth of an infinity that a stored zero has been divided by."""
        history = followed.history
        leads: list[_Lead] = []
        for earlier, _ in history.behind(followed.position, [followed.argument]):
            if history.step(earlier).opcode.startswith(("div", "rcp")):
                for argument, top, _ in _non_finite_arguments(history, earlier):
                    leads += [(it, top) for it in history.sources(earlier)[argument:][:1] if it]
        return self._search(history, followed.store.moment, leads)

    def _search(self, history: History, moment: Moment, leads: Iterable[_Lead]) -> Birth | None:
        """The earliest birth behind the leads."""
        seen: set[_Lead] = set()
        pending, ends = list(leads), list[_Lead]()
        while pending:
            if (lead := pending.pop()) not in seen:
                seen.add(lead)
                earlier, may_be_birth = _step_back(history, *lead)
                pending += earlier
                ends += [lead] * may_be_birth
        births = (self._birth_at(history, moment, *lead) for lead in sorted(ends))
        return next(filter(None, births), None)

    def _birth_at(self, history: History, moment: Moment, source: Source, top: int) -> Birth | None:
        position, step = source.position, history.step(source.position)
        moment = Moment(moment.command, history.clocks[position])
        if step.access:
            size = step.access.element_bytes
            span = Span(history.address(position) + source.result * size, size)
            store = self._replays.last_write(span, moment, history.block)
            if not isinstance(store, Store):
                return None
            return self.behind_store(FollowedStore.of(self._replays, store, span), top)
        if is_shuffle(step):
            return self._behind_shuffle(history, position, moment, top)
        return Birth(history, position)

    def _behind_shuffle(
        self, history: History, position: int, moment: Moment, top: int
    ) -> Birth | None:
        thread = history.thread // WARP * WARP + history.source_lane(position)
        other = history
        if thread != history.thread:
            until = Moment(moment.command, moment.clock + 1)
            other = self._replays.history(history.block, thread, until)
        key, value = (history.indices[position], moment.clock), history.results(position)[0]
        for turn, each in enumerate(zip(other.indices, other.clocks, strict=True)):
            if each == key and other.arguments(turn)[0] == value:
                return self._search(other, moment, _leads(other, turn, top, only=0))
        return None


def _leads(history: History, position: int, top: int, only: int | None = None) -> list[_Lead]:
    """Where a step's arguments that hold the value came from. `only` limits that to one of them."""
    pairs = list(zip(history.sources(position), history.arguments(position), strict=False))
    chosen = pairs if only is None else pairs[only : only + 1]
    return [(source, top) for source, bits in chosen if source and _holds(bits, top)]


def _step_back(history: History, source: Source, top: int) -> tuple[list[_Lead], bool]:
    """The leads one step earlier, and whether the value was made here or came from elsewhere."""
    position, step = source.position, history.step(source.position)
    if store := history.own_store(source):
        return _leads(history, store[0], top, store[1]), False
    if step.access:
        return [], not is_private(history.address(position))
    if step.action or mixes_fragments(step) or is_shuffle(step):
        return [], is_shuffle(step)
    kind = "" if is_move(step) else "".join(operand_types(step)[:1])
    if kind not in FLOAT_TYPES:
        leads = _leads(history, position, top)
        return leads, not leads and _is_in_maths_function(history, position)
    given, sources = list(_non_finite_arguments(history, position)), history.sources(position)
    leads = [(it, bits) for argument, bits, _ in given if (it := sources[argument])]
    makes_nan = any(map(math.isnan, floats_in(history.results(position)[0], kind)))
    is_new = not given or (makes_nan and not any(math.isnan(value) for *_, value in given))
    return leads, is_new or (not leads and _is_in_maths_function(history, position))
