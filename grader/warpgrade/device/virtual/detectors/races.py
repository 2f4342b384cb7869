"""Races within a launch: conflicting accesses that no barrier or fence orders.

Each word of memory has a *cell* of three access records: the last write, and two other accesses,
chosen so that whichever thread comes next, one of them is another thread's if any was. A record
holds the time, the thread, the source site, which bytes were touched and the kind of access. The
check asks whether the earlier access is *ordered* before this one, not whether it happened to come
first, so the order in which the virtual GPU runs threads does not matter.

Compiled code keeps the cells and knows about barriers. It calls Python for each conflict, where
`Fences` decides whether a fence and a flag order the two accesses after all.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from warpgrade.device.virtual.detectors.base import Detector, EventHandler
from warpgrade.device.virtual.detectors.fences import Fences, SyncPoint
from warpgrade.device.virtual.ir.program import RESERVED_SHARED
from warpgrade.device.virtual.ir.steps import Argument, Constant
from warpgrade.device.virtual.jit.flow import count, each_distinct, each_lane, once, return_, when
from warpgrade.device.virtual.jit.memory import Array, Struct, Variable, load
from warpgrade.device.virtual.jit.types import U8, U32, U64
from warpgrade.device.virtual.jit.units import native
from warpgrade.device.virtual.jit.values import (
    Value,
    constant,
    has_lane,
    lane_bit,
    mask_to_bools,
    maximum,
    reduce,
    select,
    vector,
)
from warpgrade.device.virtual.machine.access import Request
from warpgrade.device.virtual.machine.frame import Frame, subroutine
from warpgrade.device.virtual.machine.state import (
    ALL_LANES,
    CELL_BYTES,
    WARP,
    AccessKind,
    Event,
    Region,
    Space,
    Warp,
)
from warpgrade.device.virtual.runtime.run import Run, WarpContext
from warpgrade.device.virtual.runtime.slots import argument_bits
from warpgrade.findings import Place
from warpgrade.languages import words_for

_CONFLICTS = [
    *((AccessKind.WRITE, other) for other in AccessKind),
    (AccessKind.READ, AccessKind.ATOMIC),
    (AccessKind.VOLATILE_WRITE, AccessKind.READ),
    (AccessKind.VOLATILE_WRITE, AccessKind.VOLATILE_READ),
    (AccessKind.VOLATILE_WRITE, AccessKind.VOLATILE_WRITE),
]
_CONFLICT_BITS = sum({1 << 8 * a + b for pair in _CONFLICTS for a, b in (pair, pair[::-1])})
MAX_SITES = 2**12
_RUN = 16
_KIND_BITS, _AGREED = 7, 8
"""`_AGREED` marks a write that stored the same value as an unordered earlier write."""
_BYTES_SHIFT, SITE_SHIFT, _THREAD_SHIFT, _TIME_SHIFT = 4, 8, 20, 30
_BYTE_BITS = 15 << _BYTES_SHIFT


@dataclass(frozen=True)
class AccessRecord:
    time: int
    thread: int
    site: int
    kind: AccessKind

    @classmethod
    def unpack(cls, bits: int) -> "AccessRecord":
        thread, site = bits >> _THREAD_SHIFT & 1023, bits >> SITE_SHIFT & MAX_SITES - 1
        return cls(bits >> _TIME_SHIFT, thread, site, AccessKind(bits & _KIND_BITS))


class Races(Detector):
    def event_handlers(self) -> Mapping[Event, EventHandler]:
        return {
            Event.CONFLICT: self._on_conflict,
            Event.STRONG_ACCESS: lambda *details: self._fences.strong_access(*details),
            Event.FENCE: lambda *details: self._fences.fence(*details),
        }

    def before_run(self, run: Run) -> None:
        self._fences = Fences(run)
        _watch_written_memory(run)

    def _on_conflict(self, context: WarpContext, lane: int, start: int, bits: int, *_: int) -> None:
        run, old = context.run, AccessRecord.unpack(bits)
        block = run.block_at(old.time)
        if self._fences.orders(old.time, old.thread, block, SyncPoint.of(context, 1 << lane)):
            self._fences.tell_warp(context)
            return
        assert context.step.access
        run.program.tallies[context.index].reported = 1
        if _is_within_library(context, old, start):
            return
        place = run.place_of(run.program.sites[old.site])
        element = context.element_at(start + run.machine.offsets[lane])
        earlier = f"{_verb(old.kind)} by {run.thread_name(old.thread, block)}"
        later = f"{_verb(context.step.access.kind)} by {context.thread(lane)}"
        same_block = block == context.block.index
        unordered = "with no barrier in between" if same_block else "with nothing to order them"
        run.report(
            "race",
            context.place,
            f"{element} is {earlier} and {later}, {unordered}. "
            + _advice(context, old, place, same_block, shared=start < 2**32),
            other=place,
            note=later,
            other_note=earlier,
        )


def _is_within_library(context: WarpContext, old: AccessRecord, start: int) -> bool:
    # Only cooperative groups use this memory, and they count on a shuffle to order it.
    if (array := context.array_at(start)) and array.name == RESERVED_SHARED.name:
        return True
    is_students = context.step.place or context.run.program.sites[old.site].place
    return bool(context.run.machine.trusted and not is_students)


def _verb(kind: AccessKind) -> str:
    if kind == AccessKind.ATOMIC:
        return "updated atomically"
    return "read" if kind < AccessKind.ATOMIC else "written"


def _has_barrier(context: WarpContext, first: int, second: int) -> bool:
    program = context.run.program
    places = [block.place for block in program.blocks if block.ends_at_barrier]
    places += (step.place for step in program.steps if step.waits_for_phase)
    return any(place and first < place.line < second for place in places)


def _advice(
    context: WarpContext, old: AccessRecord, place: Place | None, same_block: bool, shared: bool
) -> str:
    assert context.step.access
    kinds, here = {old.kind, context.step.access.kind}, context.place
    words = words_for(context.run.launch.kernel)
    atomic, barrier = words.atomic_add, words.barrier
    if min(kinds) >= AccessKind.WRITE and (place == here or not same_block):
        return (
            "Give each thread a place of its own (check the index), or combine their values with "
            f"an atomic operation such as {atomic}."
        )
    if place == here and AccessKind.ATOMIC not in kinds:
        apart = (
            f"put {barrier} between one step and the next"
            if shared
            else "store into a second array"
        )
        return (
            f"If threads update one element, use an atomic operation such as {atomic}. "
            f"If each reads what a neighbour writes, {apart}."
        )
    if not same_block:
        return (
            f"Blocks run in any order, and {barrier} does not reach across them. Use atomics, "
            f"finish the work in a second launch, or put {words.fence} before the flag that "
            "hands it over."
        )
    same_warp = old.thread // WARP == context.warp.first_thread // WARP
    if same_warp and context.run.layout.threads <= WARP:
        barrier = f"{words.warp_barrier} or {barrier}"
    if place is None or here is None:
        return f"Add {barrier} between the two."
    first, second = sorted((place.line, here.line))
    written_first = (old.kind >= AccessKind.ATOMIC) == (place.line == first)
    if written_first and _has_barrier(context, first, second):
        return f"Add {barrier} after line {second}, so that all read before the next round writes."
    purpose = "the write is done before it is read" if written_first else "all have read first"
    repair = f"Add {barrier} between lines {first} and {second}, so that {purpose}."
    if shared or written_first:
        return repair
    return f"{repair} That orders one block only: if others read it too, store into a second array."


def _watch_written_memory(run: Run) -> None:
    """Mark the allocations that the launch may write. Reads of the others cannot race."""
    machine = run.machine
    machine.watch = machine.launch
    for roots in run.program.written_pointers:
        values = [row.bits for row in roots if isinstance(row, Constant)] + [
            argument_bits(run.launch.parameters, row) for row in roots if isinstance(row, Argument)
        ]
        allocations = list(filter(None, map(run.memory.nearest, values)))
        for allocation in allocations:
            allocation.region.watched = machine.launch
        if not allocations:  # This write could go anywhere, so watch every allocation.
            machine.watch = 0


# The rest of this file emits compiled code, for memory instructions and warp operations to call.


def check_access(
    frame: Frame, machine: Struct, request: Request, is_global: Value, writes: bool
) -> None:
    """Emit the race check for a request, skipping memory in which nothing can race."""
    region = request.region
    if writes:
        region.watched = machine.launch
    in_shared = (region.space == Space.SHARED) & (frame.instruction.may_race_in_shared != 0)
    with when(in_shared | (is_global & (region.watched >= machine.watch))):
        frame.call(_check_races, region.address, request.mask)


def note_strong_access(frame: Frame, machine: Struct, request: Request) -> None:
    """Emit a call to `Fences` for a volatile or atomic access that may publish or acquire."""
    instruction = frame.instruction
    matters = (machine.released & instruction.acquires) | frame.warp.block.fenced
    with when(matters | instruction.releases):
        frame.call_host(Event.STRONG_ACCESS, request.mask, request.region.start)


def _thread(record: Value) -> Value:
    return (record >> _THREAD_SHIFT).to(U32) & 1023


def _writes(record: Value) -> Value:
    return record & _KIND_BITS >= AccessKind.WRITE


def bytes_in_word(offset: Value, width: Value) -> Value:
    """A mask of four bits for the bytes that an aligned access touches in each of its words."""
    return select(width >= 4, 15, (constant(1, U32) << width) - 1 << (offset & 3))


def _is_ordered(frame: Frame, region: Struct, old: Value, lane: Value) -> Value:
    warp, block = frame.warp, frame.warp.block
    time, thread = old >> _TIME_SHIFT, _thread(old)
    synced = maximum(warp.sync_time, Array(warp.lane_clocks, U64)[lane * WARP + thread % WARP])
    is_read = old & _KIND_BITS < AccessKind.ATOMIC
    synced = select(is_read, maximum(synced, warp.exchange_time), synced)
    in_warp = (thread - warp.first_thread < WARP) & ((thread % WARP == lane) | (time < synced))
    in_block = (time >= block.since) | (region.space == Space.SHARED)
    across_warps = maximum(block.barrier_time, warp.acquired[thread / WARP])
    ordered: Value = in_block & ((time < across_warps) | in_warp)
    return ordered


@subroutine(3)
def _writes_same_value(frame: Frame, region_address: Value, lane: Value, old: Value) -> None:
    """Return whether a lane is about to store the value that the earlier write `old` stored."""
    region, instruction, warp = Struct(Region, region_address), frame.instruction, frame.warp
    offsets, size = frame.machine.offsets, instruction.element_bytes.to(U32)
    # A lower lane of this same store has not reached memory yet.
    other = _thread(old) - warp.first_thread
    pending = (other < lane) & has_lane(warp.mask, other % WARP)
    pending &= offsets[other % WARP] == offsets[lane]
    memory = warp.bases[region.space] + region.data + offsets[lane]
    for element in count(instruction.arguments - 1):
        row, stride = frame.row(element + 1), maximum(size, 4)
        theirs = select(pending, row + other * stride, memory + element * size)
        for byte in count(size):
            with when(load(row + lane * stride + byte, U8) != load(theirs + byte, U8)):
                return_(0)
    return_(1)


def _report_if_conflicting(
    frame: Frame, region: Struct, old: Value, new: Value, meet: Value
) -> None:
    conflicting = constant(_CONFLICT_BITS, U64) >> (new & _KIND_BITS) * 8
    clash = meet & ((conflicting >> (old & _KIND_BITS)) & 1 != 0)
    with when(clash & (frame.instruction.tally.reported == 0), rarely=True):
        frame.call_host(Event.CONFLICT, _thread(new) % WARP, region.start, old)


@subroutine(4)
def _check_against_reads(
    frame: Frame, region_address: Value, address: Value, new: Value, floor: Value
) -> None:
    """Check a write against a cell's reads, without changing the cell."""
    region, cell, lane = Struct(Region, region_address), Array(address, U64), _thread(new) % WARP

    def meets(old: Value) -> Value:
        unordered = (old >= floor) & ~_is_ordered(frame, region, old, lane)
        return unordered & (old & new & _BYTE_BITS != 0)

    # Two writes may be of the same value, which only `_check_and_record` can tell.
    with when(~meets(cell[0])):
        for old in (cell[1], cell[2]):
            _report_if_conflicting(frame, region, old, new, meets(old) & ~_writes(old))


@subroutine(4)
def _check_and_record(
    frame: Frame, region_address: Value, address: Value, new: Value, floor: Value
) -> None:
    """Check an access against a cell that holds recent records, and record it there."""
    region, cell, warp = Struct(Region, region_address), Array(address, U64), frame.warp
    lane = _thread(new) % WARP
    olds = [cell[slot] for slot in range(3)]
    live = [(old >= floor) & ~_is_ordered(frame, region, old, lane) for old in olds]
    overlap = [old & new & _BYTE_BITS != 0 for old in olds]

    # Threads that write one value to one place do no harm, nor do they by reading it back.
    with when(live[0] & overlap[0] & _writes(new)):  # noqa: SIM117
        with when(frame.call(_writes_same_value, region_address, lane, olds[0])):
            other = _thread(olds[0]) - warp.first_thread
            warp.agreed |= lane_bit(lane) | select(other < WARP, lane_bit(other % WARP), 0)
            cell[0] = new | _AGREED
            return_()
    agreed = (olds[0] & _AGREED != 0) & has_lane(warp.agreed, lane) & ~_writes(new)

    for slot, old in enumerate(olds):
        _report_if_conflicting(frame, region, old, new, live[slot] & overlap[slot] & ~agreed)

    with when(_writes(new) & (overlap[0] | ~live[0])):
        cell[0] = new
        return_()
    alike = (olds[1] ^ new) & (_KIND_BITS | _BYTE_BITS) == 0
    settled = (olds[1] >> _TIME_SHIFT < warp.block.barrier_time) | alike
    cell[select((olds[1] < floor) | (~live[1] & settled), constant(1, U32), 2)] = new


def _record_fresh_run(
    offsets: Array, cells: Value, first: int, record: Value, floor: Value
) -> Value:
    """Record 16 writes to consecutive words at once, if no cell has a recent record.

    Return the mask of the lanes that were recorded.
    """
    done = Variable(constant(0, U32))
    lanes = range(first, first + _RUN)
    steps = vector(range(0, 4 * _RUN, 4), U32)
    with when((offsets.lanes.shuffled(lanes) - offsets[first] != steps).mask() == 0):
        run = Array(cells + (offsets[first] / 4).to(U64) * CELL_BYTES, U64, 3 * _RUN)
        with when(reduce("umax", run.lanes) < floor):
            threads = [
                (n << _THREAD_SHIFT | _BYTE_BITS) * keep for n in lanes for keep in (1, 0, 0)
            ]
            run.lanes = (vector(threads, U64) | record) & vector([-1, 0, 0] * _RUN, U64)
            done.value = 2**_RUN - 1 << first
    recorded: Value = done.value
    return recorded


def _holds_only_same_kind(frame: Frame, cell: Array, new: Value, floor: Value) -> Value:
    """Whether the cell holds only other warps' accesses of this kind, which do not conflict."""
    alike = ((cell[1] ^ new) & _KIND_BITS == 0) & (cell[1] >= floor)
    alike &= ((cell[2] ^ new) & _KIND_BITS == 0) | (cell[2] < floor)
    block, time = frame.warp.block, cell[1] >> _TIME_SHIFT
    other_warp = (_thread(cell[1]) / WARP != _thread(new) / WARP) & (time >= block.barrier_time)
    same_kind_only: Value = (
        (cell[0] < floor) & ~_writes(new) & alike & (other_warp | (time < block.since))
    )
    return same_kind_only


@subroutine(2)
def _check_races(frame: Frame, region_address: Value, mask: Value) -> None:
    region, warp, machine = Struct(Region, region_address), frame.warp, frame.machine
    floor = select(region.space == Space.SHARED, warp.block.barrier_time, machine.floor)
    floor <<= _TIME_SHIFT  # Records below this are ordered before any new access.
    record = machine.time << _TIME_SHIFT | frame.instruction.record_bits
    record |= warp.first_thread.to(U64) << _THREAD_SHIFT
    cells, offsets = warp.bases[region.space] + region.cells, machine.offsets
    grain, width = region.grain, frame.instruction.width.to(U32)
    free_slot = select(_writes(record), constant(0, U32), 1)
    left = Variable(mask.to(U32))
    with when((mask == ALL_LANES) & (width == 4) & (grain == 2) & _writes(record)):
        for first in range(0, WARP, _RUN):
            left.value &= ~_record_fresh_run(offsets, cells, first, record, floor)

    def record_of(lane: Value) -> Value:
        touched = select(grain == 0, 15, bytes_in_word(offsets[lane], width))
        own: Value = record + (lane << _THREAD_SHIFT | touched << _BYTES_SHIFT)
        return own

    # Lanes that write single bytes of one word would evict its reads before the last lane is
    # checked, so check them all against the reads first.
    with when((width < 4) & (grain == 2) & _writes(record), rarely=True):
        for lane in each_lane(left.value):
            address = cells + (offsets[lane] >> grain).to(U64) * CELL_BYTES
            frame.call(_check_against_reads, region_address, address, record_of(lane), floor)
    for lane in each_lane(left.value):
        offset, new = offsets[lane], record_of(lane)
        for word in count(maximum(width >> grain, 1)):
            cell = Array(cells + ((offset >> grain) + word).to(U64) * CELL_BYTES, U64)
            with once() as cases:
                with when(maximum(maximum(cell[0], cell[1]), cell[2]) < floor):
                    cell[free_slot] = new
                    cases.stop()
                with when(_holds_only_same_kind(frame, cell, new, floor)):
                    cell[2] = new
                    cases.stop()
                frame.call(_check_and_record, region_address, cell.address, new, floor)


@native
def order_lanes(address: Value, group: Value) -> None:
    """Order all that each lane of the group has done, or has seen done, before the whole group."""
    warp, group = Struct(Warp, address), group.to(U32)
    now = warp.machine.time + 1
    warp.machine.time = now
    with when(group == warp.live):
        warp.sync_time = now
        return_()

    def clocks(lane: Value) -> Array:
        return Array(warp.lane_clocks + lane * (8 * WARP), U64, WARP)

    known = Variable(select(mask_to_bools(group), now, 0))
    for lane in each_lane(group):
        known.value = maximum(known.value, clocks(lane).lanes)
    for lane in each_lane(group):
        clocks(lane).lanes = known.value


def order_reads(frame: Frame, members: Value, mask: Value) -> None:
    """Order a warp's earlier reads but not its writes, as a whole warp's shuffle or vote does."""
    warp, machine = frame.warp, frame.machine
    with when((mask == warp.live) & ((members & mask != mask).mask() & mask == 0)):
        machine.time += 1
        warp.exchange_time = machine.time


def order_groups(frame: Frame, members: Value, mask: Value) -> None:
    for _, group in each_distinct(members, mask):
        order_lanes(frame.warp.address, group)
