"""Compiled code that keeps an asynchronous copy in flight until something has waited for it.

The bytes are copied at once, and the cells record a write as for any store. That record is then
marked `IN_FLIGHT`, so that it races with every later access, even its own thread's. A wait for its
group makes it an ordinary write at the time of the wait, so other threads need a barrier after
that. A wait on a barrier object makes it an ordinary write at the time of the copy, which that
object's release and acquire then order.
"""

import functools
from collections.abc import Callable, Iterator

from warpgrade.device.virtual.detectors.races.records import (
    IN_FLIGHT,
    TIME_SHIFT,
    is_in_flight,
    thread_of,
)
from warpgrade.device.virtual.jit.flow import count, each_distinct, each_lane, when
from warpgrade.device.virtual.jit.memory import Array, Struct, fill, gather, load, scratch
from warpgrade.device.virtual.jit.types import BOOL, U32, U64, Type
from warpgrade.device.virtual.jit.units import Unit, native
from warpgrade.device.virtual.jit.values import (
    Value,
    constant,
    first_lane,
    has_lane,
    mask_to_bools,
    maximum,
    minimum,
    select,
)
from warpgrade.device.virtual.machine.addresses import emit_slot_of
from warpgrade.device.virtual.machine.copy_queues import (
    MAX_COPIES,
    MAX_GROUPS,
    PARITY_BIT,
    BlockCopies,
    Copy,
    CopyQueue,
    queue_offset,
)
from warpgrade.device.virtual.machine.frame import Frame, handler, lane_numbers
from warpgrade.device.virtual.machine.state import CELL_BYTES, WARP, Block, Space

_BARRIER_BYTES = 8


def _queue(block: Struct, warp: Value) -> Struct:
    return Struct(CopyQueue, block.copies + queue_offset(0)).offset_by(warp)


def _own_queue(frame: Frame) -> Struct:
    return _queue(frame.warp.block, frame.warp.first_thread / WARP)


def _copy(queue: Struct, number: Value) -> Struct:
    return Struct(Copy, queue.address + CopyQueue.copies.offset).offset_by(number % MAX_COPIES)


def _row(rows: Array, index: Value) -> Array:
    return Array(rows.at(index * WARP), U32, WARP)


def _set_lanes(row: Array, lanes: Value, values: Value) -> None:
    row.lanes = select(mask_to_bools(lanes), values, row.lanes)


def _cells(block: Struct, copy: Struct, lane: Value) -> Iterator[Array]:
    first = block.shared + copy.cells[lane]
    for index in count(copy.cell_count):
        yield Array(first + index * CELL_BYTES, U64)


@native
def _complete_copies(address: Value, warp: Value, ends: Value, by_own_wait: Value) -> None:
    """Complete each lane's copies whose numbers are below its value in the row at `ends`."""
    block = Struct(Block, address)
    queue, now = _queue(block, warp), block.machine.time << TIME_SHIFT
    oldest = queue.oldest
    for index in count(queue.started - oldest):
        number = oldest + index
        copy = _copy(queue, number)
        lanes = (Array(ends, U32, WARP).lanes > number).mask() & copy.lanes
        copy.lanes &= ~lanes
        # Other threads may wait on the barrier object instead, which was released before now.
        redated = select(by_own_wait != 0, (queue.tracked.lanes <= number).mask(), 0)
        for lane in each_lane(lanes):
            for cell in _cells(block, copy, lane):
                record = cell[0]
                with when(is_in_flight(record) & (thread_of(record) == warp * WARP + lane)):
                    at_wait = record & 2**TIME_SHIFT - 1 | now
                    cell[0] = select(has_lane(redated, lane), at_wait, record ^ IN_FLIGHT)
        with when((copy.lanes == 0) & (queue.oldest == number)):
            queue.oldest = number + 1


def _complete(block: Struct, warp: Value, ends: Value, *, by_own_wait: bool = False) -> None:
    """`ends` is a vector, or one number for all lanes."""
    row = Array(scratch(4 * WARP), U32, WARP)
    row.lanes = ends
    _complete_copies(block.address, warp, row.address, by_own_wait)


def _bookkeeping(name: str, body: Callable[[Frame], None]) -> Unit:
    """A handler that acts only while the cells are kept, which a review's second run does not."""

    def guarded(frame: Frame) -> None:
        with when((frame.machine.checking != 0) & (frame.machine.followed_site == 0)):
            body(frame)

    return handler(f"warpgrade.copies.{name}", guarded)


def _in_shared(
    frame: Frame, kind: Type, width: int, mask: Value
) -> Iterator[tuple[Struct, Value, Value]]:
    """Emit a loop over the shared regions that operand 0 addresses, with offsets and valid lanes.

    The access that the step belongs to reports the other lanes.
    """
    addresses = frame.read(0, kind) + frame.instruction.immediate.to(kind)
    for slot, lanes in each_distinct(emit_slot_of(addresses), mask):
        region = frame.machine.regions.offset_by(slot)
        offsets, limit = addresses - region.start.to(kind), maximum(region.size - (width - 1), 0)
        valid = ((offsets < limit.to(kind)) & (offsets & width - 1 == 0)).mask() & lanes
        with when((region.space == Space.SHARED) & (valid != 0)):
            yield region, offsets.to(U32), valid


def _phases(frame: Frame, kind: Type, mask: Value) -> Iterator[tuple[Value, Value]]:
    """Emit a loop over the current phases of the barrier objects at operand 0, with their lanes."""
    for region, offsets, valid in _in_shared(frame, kind, _BARRIER_BYTES, mask):
        for offset, lanes in each_distinct(offsets, valid):
            parity = load(frame.warp.block.shared + region.data + offset, U64) >> PARITY_BIT
            yield (region.start + offset + parity).to(U32), lanes


def _begin_block(frame: Frame) -> None:
    block = frame.warp.block
    copies = Struct(BlockCopies, block.copies)
    with when(copies.owner != block.sequence + 1):
        copies.owner, copies.phases.lanes = block.sequence + 1, 0
        for warp in count(block.warp_count):
            queue = _queue(block, warp)
            _complete(block, warp, queue.started)
            fill(queue.address, 0, CopyQueue.group_ends.offset)


def _commit(frame: Frame) -> None:
    queue = _own_queue(frame)
    for group, lanes in each_distinct(queue.committed.lanes, frame.warp.mask):
        _set_lanes(_row(queue.group_ends, group % MAX_GROUPS), lanes, queue.started)
        _set_lanes(queue.committed, lanes, group + 1)


def _wait(frame: Frame) -> None:
    queue, warp = _own_queue(frame), frame.warp
    spared = minimum(frame.read(0, U32), MAX_GROUPS - 1)
    lanes = (queue.committed.lanes > spared).mask() & warp.mask
    awaited = queue.committed.lanes - spared
    _set_lanes(queue.awaited, lanes, maximum(queue.awaited.lanes, awaited))
    _set_lanes(queue.last_wait, warp.mask, frame.instruction.index)
    _set_lanes(queue.committed_at_wait, warp.mask, queue.committed.lanes)
    places = ((awaited - 1) % MAX_GROUPS * WARP + lane_numbers()) * 4
    ends = select(mask_to_bools(lanes), gather(queue.group_ends.address, places, U32), 0)
    _complete(warp.block, warp.first_thread / WARP, ends, by_own_wait=True)


begin_block = _bookkeeping("begin", _begin_block)
"""A kernel's first step. It drops the copies that the slot's previous block left in flight."""
commit_group = _bookkeeping("commit", _commit)
wait_for_groups = _bookkeeping("wait", _wait)
"""Its operand is how many of the latest groups may stay in flight."""


@functools.cache
def start_handler(address: Type, width: int) -> Unit:
    """Follows the store that makes a copy, and takes the same address."""

    def body(frame: Frame) -> None:
        queue, block = _own_queue(frame), frame.warp.block
        for region, offsets, lanes in _in_shared(frame, address, width, frame.warp.mask):
            with when(queue.started - queue.oldest == MAX_COPIES, rarely=True):
                _complete(block, frame.warp.first_thread / WARP, queue.oldest + 1)
            copy = _copy(queue, queue.started)
            queue.started += 1
            copy.lanes, copy.cell_count = lanes, constant(width, U32) >> region.grain
            copy.cells.lanes = (offsets >> region.grain) * CELL_BYTES + region.cells.to(U32)
            for lane in each_lane(lanes):
                for cell in _cells(block, copy, lane):
                    with when(thread_of(cell[0]) == frame.warp.first_thread + lane):
                        cell[0] |= IN_FLIGHT

    return _bookkeeping(f"start.{address}.{width}", body)


@functools.cache
def track_handler(address: Type) -> Unit:
    """Makes the current phase of a barrier object track all copies that each thread has started."""

    def body(frame: Frame) -> None:
        queue, block = _own_queue(frame), frame.warp.block
        phases = Struct(BlockCopies, block.copies).phases
        for phase, lanes in _phases(frame, address, frame.warp.mask):
            _set_lanes(queue.tracked, lanes, queue.started)
            known, free = (phases.lanes == phase).mask(), (phases.lanes == 0).mask()
            with when(known | free == 0, rarely=True):  # Completing them can only hide a race.
                ends = select(mask_to_bools(lanes), queue.started, 0)
                _complete(block, frame.warp.first_thread / WARP, ends)
            with when(known | free):
                place = first_lane(select(known != 0, known, free))
                with when(known == 0):
                    phases[place] = phase
                    for warp in count(block.warp_count):
                        _row(_queue(block, warp).phase_ends, place).lanes = 0
                _set_lanes(_row(queue.phase_ends, place), lanes, queue.started)

    return _bookkeeping(f"track.{address}", body)


@functools.cache
def phase_handler(address: Type) -> Unit:
    """Follows the test of a barrier object, and takes its result as a second operand."""

    def body(frame: Frame) -> None:
        block = frame.warp.block
        with when(block.copies):
            phases = Struct(BlockCopies, block.copies).phases
            for phase, _ in _phases(frame, address, frame.read(1, BOOL) & frame.warp.mask):
                for place in each_lane((phases.lanes == phase ^ 1).mask()):
                    phases[place] = 0
                    for warp in count(block.warp_count):
                        _complete(block, warp, _row(_queue(block, warp).phase_ends, place).lanes)

    return _bookkeeping(f"phase.{address}", body)
