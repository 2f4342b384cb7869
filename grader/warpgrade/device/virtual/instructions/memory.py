"""Loads and stores in every state space, and the marks of a checked build."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

from warpgrade.device.ptx import syntax as ptx
from warpgrade.device.virtual.detectors import races, streams
from warpgrade.device.virtual.detectors.bounds import index_handler
from warpgrade.device.virtual.detectors.taint import (
    taint_masked,
    taint_memory,
    taint_results,
)
from warpgrade.device.virtual.instructions.cache_hints import without_hints
from warpgrade.device.virtual.instructions.table import Opcode, flatten, lane_type, lowering
from warpgrade.device.virtual.ir.builder import Builder
from warpgrade.device.virtual.ir.costs import FREE, MEMORY, Cost
from warpgrade.device.virtual.ir.steps import (
    Access,
    Argument,
    Indexing,
    Row,
    TaintRule,
    is_wide,
)
from warpgrade.device.virtual.jit.flow import once, when
from warpgrade.device.virtual.jit.memory import Struct, load, prefetch, store
from warpgrade.device.virtual.jit.types import S64, U32, U64, Type
from warpgrade.device.virtual.jit.units import Unit, shared
from warpgrade.device.virtual.jit.values import Value, constant, select, vector
from warpgrade.device.virtual.machine import counters
from warpgrade.device.virtual.machine.access import Request, load_elements, locate, store_elements
from warpgrade.device.virtual.machine.addresses import emit_slot_of
from warpgrade.device.virtual.machine.frame import Frame, handler
from warpgrade.device.virtual.machine.state import (
    ALL_LANES,
    LINE_BYTES,
    MAX_OPERANDS,
    WARP,
    AccessKind,
    Space,
)

SPACES = ("global", "shared", "shared::cta", "local", "const", "param", "param::func")
SCOPES = ("cta", "gpu", "sys")
_HALF = WARP // 2
_AHEAD_BYTES = 2 * LINE_BYTES
"""Later warps and blocks will read on from here, but too much later for the processor to see it."""
_EVERY_LANE = constant(ALL_LANES, U32)


def access_cost(op: Opcode) -> Cost:
    """A card passes parameters in registers and constants, so accesses to them are free."""
    return FREE if op.take("param") else MEMORY


def observe(
    frame: Frame, request: Request, how: int, strong: bool, count: Unit = counters.count_request
) -> None:
    """Emit the counting and the checks that see a request before it is served.

    `how` is `READ`, `WRITTEN` or `UPDATED` of `streams`. A `strong` access is volatile or atomic.
    """
    machine, region = frame.machine, request.region
    with when(machine.counting & frame.instruction.counted):
        frame.call(count, region.address, request.mask)
    with when(machine.checking):
        is_global = region.space == Space.GLOBAL
        races.check_access(frame, machine, request, is_global, writes=how != streams.READ)
        streams.mark_access(frame, machine, request, is_global, how)
        if strong:
            races.note_strong_access(frame, machine, request)


def address_type(row: Row) -> Type:
    return U64 if is_wide(row) else U32


def _name(verb: str, element: Type, elements: int, address: Type, strong: bool) -> str:
    return f"ptx.{verb}.{element.kind}{element.bits}x{elements}.{address}{'.strong' * strong}"


def serve_load(frame: Frame, request: Request, element: Type, elements: int) -> None:
    """Emit the reads of a request into the step's results, with their taint."""
    places = [request.data + index * element.size for index in range(elements)]
    shadows = [request.taint + index * element.size for index in range(elements)]
    with once() as cases:
        with when(request.region.dirty == 0):
            for index, values in enumerate(load_elements(places, request.offsets, element)):
                frame.write(index, values, request.mask)
            cases.stop()
        fetched = load_elements(places + shadows, request.offsets, element)
        for index, values in enumerate(fetched[:elements]):
            frame.write(index, values, request.mask)
        taint = functools.reduce(lambda a, b: a | b, fetched[elements:])
        with when((taint != 0).mask(), rarely=True):
            frame.call(taint_results, request.region.address, request.mask)


def _may_stream(element: Type, elements: int, address: Type, strong: bool) -> bool:
    return elements == 1 and element.bits >= 32 and address == U64 and not strong


def _streamed(
    frame: Frame, operand: int, element: Type, *, writes: bool
) -> Iterator[tuple[Struct, Value]]:
    """Emit a body for a whole warp that uses the next lines of global memory, with nothing amiss.

    It gets the region and the offset. Any other access falls through to the general path.
    """
    machine, row = frame.machine, frame.lanes(operand, U64)
    with once() as attempt:
        is_watched = machine.counting | machine.tracing | frame.warp.tainted
        attempt.stop_if((frame.warp.mask != ALL_LANES) | (is_watched != 0))
        first = row[0] + frame.instruction.immediate
        region = machine.regions.offset_by(emit_slot_of(first))
        offset, size = (first - region.start).to(S64), WARP * element.size
        attempt.stop_if((region.space != Space.GLOBAL) | (offset & LINE_BYTES - 1 != 0))
        attempt.stop_if((offset < 0) | (offset > region.size - size))
        attempt.stop_if(
            (row.lanes - row[0] != vector(range(0, size, element.size), U64)).mask() != 0
        )
        if not writes:
            with when(region.dirty):
                attempt.stop_if((load(region.taint + offset, element.times(WARP)) != 0).mask() != 0)
        with when(machine.checking):
            attempt.stop_if(~races.check_run(frame, region, offset.to(U32), writes=writes))
        yield region, offset


@functools.cache
def load_handler(element: Type, elements: int, address: Type, strong: bool) -> Unit:
    def body(frame: Frame) -> None:
        if _may_stream(element, elements, address, strong):
            for region, offset in _streamed(frame, 1, element, writes=False):
                frame.write(0, load(region.data + offset, element.times(WARP)), _EVERY_LANE)
                frame.go_to_next()
        for request in locate(frame, elements, address, element.size * elements, writes=False):
            observe(frame, request, streams.READ, strong)
            serve_load(frame, request, element, elements)

    general = handler(_name("load", element, elements, address, strong), body)
    if elements > 1 or strong or element.bits < 32:
        return general
    return _with_fast_path(general, element, address)


def _with_fast_path(general: Unit, element: Type, address: Type) -> Unit:
    """Put the fast path in a unit of its own, where the general path's calls cost no registers."""

    def body(frame: Frame) -> None:
        _try_fast_load(frame, element, address)
        frame.tail_call(general)

    shared(general)
    return handler(f"{general.name}.fast", body)


@dataclass(frozen=True)
class _Half:
    """What half a warp reads: one element at `offset`, or 16 consecutive ones if `is_run`."""

    offset: Value
    is_run: Value

    def read(self, base: Value, element: Type) -> Value:
        # Both forms are loaded and one is kept. Every buffer has padding for the longer one.
        start = base + self.offset
        return select(self.is_run, load(start, element.times(_HALF)), load(start, element))


def _is_checked(frame: Frame, region: Struct) -> Value:
    """Whether the race or stream detector must see this load."""
    machine = frame.machine
    in_global = (region.watched >= machine.watch) | (machine.tracing != 0)
    in_shared = frame.instruction.may_race_in_shared != 0
    checking: Value = machine.checking != 0
    return select(region.space == Space.SHARED, in_shared, in_global) & checking


def _try_fast_load(frame: Frame, element: Type, address: Type) -> None:
    """Serve the commonest load and jump to the next instruction, or else fall through.

    In that load the whole warp is active, and each half reads one element or consecutive ones. Two
    addresses are then enough to check its bounds, read it and count its banks. Any other load, and
    any that a detector or the cache model must see, takes the general path.
    """
    row, displacement = frame.lanes(1, address), frame.instruction.immediate.to(address)
    steps = vector(range(0, _HALF * element.size, element.size), address)
    with once() as attempt:
        attempt.stop_if(frame.warp.mask != ALL_LANES)
        region = frame.machine.regions.offset_by(emit_slot_of(row[0] + displacement))
        attempt.stop_if((region.space == Space.LOCAL) | _is_checked(frame, region))
        halves = []
        for first in (0, _HALF):
            is_run = row[first] != row[first + 1]
            lanes = load(row.at(first), address.times(_HALF))
            offset = (row[first] + displacement - region.start.to(address)).to(S64)
            last = offset + select(is_run, steps[_HALF - 1], 0).to(S64) + element.size
            attempt.stop_if((offset < 0) | (offset > region.size) | (last > region.size))
            attempt.stop_if(offset & (element.size - 1) != 0)
            attempt.stop_if((lanes - row[first] != select(is_run, steps, 0)).mask() != 0)
            halves.append(_Half(offset, is_run))
        base = frame.warp.bases[region.space]
        with when(region.dirty):
            low, high = (half.read(base + region.taint, element) for half in halves)
            attempt.stop_if((low | high != 0).mask() != 0)
        with when(frame.machine.counting & frame.instruction.counted):
            if element.size != counters.BANK_BYTES:
                attempt.stop()
            banks = [counters.banks_of_run(half.offset, half.is_run) for half in halves]
            alike = (halves[0].offset == halves[1].offset) | (banks[0] & banks[1] == 0)
            is_first = frame.instruction.tally.worst_cost == 0
            attempt.stop_if((region.space != Space.SHARED) | ~alike | is_first)
            counters.count_one_pass(frame, frame.warp.mask)
        if address == U64:
            for half in halves:
                prefetch(base + region.data + half.offset + _AHEAD_BYTES)
        low, high = (half.read(base + region.data, element) for half in halves)
        frame.write(0, low.shuffled(range(WARP), then=high), frame.warp.mask)
        frame.go_to_next()


@functools.cache
def store_handler(element: Type, elements: int, address: Type, strong: bool) -> Unit:
    def body(frame: Frame) -> None:
        if _may_stream(element, elements, address, strong):
            for region, offset in _streamed(frame, 0, element, writes=True):
                store(region.data + offset, frame.read(1, element))
                with when(region.dirty):
                    store(region.taint + offset, constant(0, element.times(WARP)))
                frame.go_to_next()
        for request in locate(frame, 0, address, element.size * elements, writes=True):
            observe(frame, request, streams.WRITTEN, strong)
            if strong:
                frame.machine.changes += 1
            starts, good = (
                range(0, elements * element.size, element.size),
                constant(0, element.times(WARP)),
            )
            values = [
                (request.data + at, frame.read(1 + i, element)) for i, at in enumerate(starts)
            ]
            with once() as cases:
                with when(request.region.dirty == 0):  # It has no taint to clear.
                    store_elements(frame, request, values)
                    cases.stop()
                store_elements(
                    frame, request, values + [(request.taint + at, good) for at in starts]
                )
            with when(frame.warp.tainted, rarely=True):
                for index in range(elements):
                    frame.call(taint_memory, request.region.address, request.mask, 1 + index, index)

    return handler(_name("store", element, elements, address, strong), body)


def _access(
    op: Opcode, plain: AccessKind, volatile: AccessKind, atomic: AccessKind
) -> tuple[Access, Type]:
    order = op.take("weak", "volatile", "relaxed", "acquire", "release")
    scope = op.take(*SCOPES)
    space = op.take(*SPACES).partition(":")[0]
    elements = int(op.take("v2", "v4")[1:] or 1)
    op.finish()
    kind = {"": plain, "weak": plain, "volatile": volatile}.get(order, atomic)
    held = lane_type(op.type)
    element = Type("s" if held.kind == "s" and held.bits < 32 else "u", max(held.bits, 8))
    access = Access(
        kind,
        space,
        element.size,
        elements,
        counted=space != "param",
        releases=order == "release",
        acquires=order == "acquire",
        is_block_scoped=scope == "cta" and space != "shared",
    )
    return access, element


@lowering("ld ldu", cost=access_cost)
def lower_load(out: Builder, op: Opcode, instruction: ptx.Instruction) -> None:
    operands = without_hints(op, instruction)
    access, element = _access(op, AccessKind.READ, AccessKind.VOLATILE_READ, AccessKind.POLL)
    *targets, source = flatten(operands)
    if len(targets) != access.elements:
        raise ValueError
    if (start := out.scope.argument_offset(source)) is not None:
        for index, target in enumerate(targets):
            wide = isinstance(target, ptx.Register) and is_wide(target)
            offset, signed = start + index * element.size, op.type[0] == "s"
            out.assemble(
                f"mov.b{64 if wide else 32}", target, Argument(offset, element.size, signed, wide)
            )
        return
    row, offset = out.address(source)
    unit = load_handler(element, access.elements, address_type(row), access.kind != AccessKind.READ)
    results = [out.result(target, op.type) for target in targets]
    out.emit(unit, results, [row], immediate=offset, access=access, rule=TaintRule.ADDRESS)


@lowering("st", cost=access_cost)
def lower_store(out: Builder, op: Opcode, instruction: ptx.Instruction) -> None:
    operands = without_hints(op, instruction)
    access, element = _access(op, AccessKind.WRITE, AccessKind.VOLATILE_WRITE, AccessKind.ATOMIC)
    target, *sources = flatten(operands)
    if len(sources) != access.elements:
        raise ValueError
    row, offset = out.address(target)
    element, strong = Type("u", element.bits), access.kind != AccessKind.WRITE
    unit = store_handler(element, access.elements, address_type(row), strong)
    arguments = [row, *(out.argument(source, op.type) for source in sources)]
    out.emit(unit, [], arguments, immediate=offset, access=access, rule=TaintRule.ADDRESS)


@lowering(ptx.INDEX_OPCODE, cost=FREE)
def index_mark(out: Builder, op: Opcode, instruction: ptx.Instruction) -> None:
    """Check each axis's index against its extent. Only a checked build has index marks."""
    name, *axes = instruction.operands
    rows = [out.argument(operand, "u64") for operand in axes]
    title = name.name if isinstance(name, ptx.Symbol) and name.name != "?" else ""
    out.indexing = mark = Indexing(title, rows[1::2])
    for start in range(0, len(rows), MAX_OPERANDS):
        some = rows[start : start + MAX_OPERANDS]
        out.emit(index_handler(len(some) // 2), [], some, rule=TaintRule.INDICES, indexing=mark)


@lowering(ptx.MASKED_OPCODE, cost=FREE)
def masked_mark(out: Builder, op: Opcode, instruction: ptx.Instruction) -> None:
    """Taint the lanes that a masked load left out. Only a checked build has this mark."""
    predicate, *results = instruction.operands
    for result in results:
        if not isinstance(result, ptx.Register):
            raise ValueError
        out.emit_note(taint_masked, [out.argument(predicate, "pred"), result])
