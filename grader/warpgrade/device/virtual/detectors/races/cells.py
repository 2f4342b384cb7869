"""Compiled code that checks each access against earlier ones, and knows about barriers.

Each word of memory has a *cell* of three access records: the last write, and two other accesses,
chosen so that whichever thread comes next, one of them is another thread's if any was. A record
holds the time, the thread, the source site, which bytes were touched and the kind of access. The
check asks whether the earlier access is *ordered* before this one, not whether it happened to come
first, so the order in which the virtual GPU runs threads does not matter.
"""

from collections.abc import Iterator

from warpgrade.device.virtual.detectors.races import contests, runs
from warpgrade.device.virtual.detectors.races.records import (
    AGREED,
    BLOCK_ATOMIC,
    BYTE_BITS,
    BYTES_SHIFT,
    KIND_BITS,
    THREAD_SHIFT,
    TIME_SHIFT,
    is_in_flight,
    is_read,
    is_store,
    kinds_conflict,
    site_of,
    thread_of,
)
from warpgrade.device.virtual.jit.flow import count, each_distinct, each_lane, once, return_, when
from warpgrade.device.virtual.jit.memory import Array, Struct, Variable, gather, load
from warpgrade.device.virtual.jit.types import BOOL, U8, U32, U64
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
)
from warpgrade.device.virtual.machine.access import Request, lanes_in_turn
from warpgrade.device.virtual.machine.frame import Frame, subroutine
from warpgrade.device.virtual.machine.state import (
    ALL_LANES,
    CELL_BYTES,
    WARP,
    AccessKind,
    Event,
    Region,
    SharedCheck,
    Space,
    Warp,
)


def check_access(
    frame: Frame, machine: Struct, request: Request, is_global: Value, writes: bool
) -> None:
    """Emit the race check for a request, skipping memory in which nothing can race."""
    region = request.region
    if writes:
        region.watched = machine.launch
    in_shared = (region.space == Space.SHARED) & (frame.instruction.may_race_in_shared != 0)
    with once() as cases:
        with when(is_global):
            cases.stop_if(region.watched < machine.watch)
            cases.stop_if(region.only_atomics == machine.launch)
            is_run = runs.is_run(request.offsets, frame.instruction.width.to(U32))
            with when(is_run & (request.mask == ALL_LANES)):
                cases.stop_if(check_run(frame, region, request.offsets[0], writes=False))
        with when(is_global | in_shared):
            frame.call(_check_races, region.address, request.mask)


def _warp_record(frame: Frame) -> Value:
    """The record of this access by the warp's first thread, with no bytes."""
    thread = frame.warp.first_thread.to(U64) << THREAD_SHIFT
    record: Value = frame.machine.time << TIME_SHIFT | frame.instruction.record_bits | thread
    return record


def check_run(frame: Frame, region: Struct, offset: Value, *, writes: bool) -> Value:
    """Emit the quick check of a whole warp's run in global memory. Return whether it was enough."""
    machine = frame.machine
    if writes:
        region.watched = machine.launch
    done = Variable(region.watched < machine.watch)
    with when(~done.value & (machine.followed_site == 0)):
        floor = machine.floor << TIME_SHIFT
        done.value = runs.summarise(frame, region, offset, _warp_record(frame), floor)
    return done.value


def note_strong_access(frame: Frame, machine: Struct, request: Request) -> None:
    """Emit a call to `Fences` for a volatile or atomic access that may publish or acquire."""
    instruction = frame.instruction
    matters = (machine.released & instruction.acquires) | frame.warp.block.fenced
    with when(matters | instruction.releases):
        frame.call_host(Event.STRONG_ACCESS, request.mask, request.region.start)


def bytes_in_word(offset: Value, width: Value) -> Value:
    """A mask of four bits for the bytes that an aligned access touches in each of its words."""
    return select(width >= 4, 15, (constant(1, U32) << width) - 1 << (offset & 3))


def _is_in_block(frame: Frame, region: Struct, old: Value) -> Value:
    """Whether a record is this block's. False too if it is from before the block last resumed."""
    in_block: Value = (old >> TIME_SHIFT >= frame.warp.block.since) | (region.space == Space.SHARED)
    return in_block


def _is_ordered(frame: Frame, region: Struct, old: Value, lane: Value) -> Value:
    warp, block = frame.warp, frame.warp.block
    time, thread = old >> TIME_SHIFT, thread_of(old)
    synced = maximum(warp.sync_time, Array(warp.lane_clocks, U64)[lane * WARP + thread % WARP])
    synced = select(is_read(old), maximum(synced, warp.exchange_time), synced)
    is_own = (thread % WARP == lane) & ~is_in_flight(old)
    is_own |= is_read(old) & contests.runs_in_step(frame, region)
    in_warp = (thread - warp.first_thread < WARP) & (is_own | (time < synced))
    across_warps = maximum(block.barrier_time, warp.acquired[thread / WARP])
    ordered: Value = _is_in_block(frame, region, old) & ((time < across_warps) | in_warp)
    return ordered


@subroutine(3)
def _writes_same_value(frame: Frame, region_address: Value, lane: Value, old: Value) -> None:
    """Return whether a lane is about to store the value that the earlier write `old` stored."""
    region, instruction, warp = Struct(Region, region_address), frame.instruction, frame.warp
    offsets, size = frame.machine.offsets, instruction.element_bytes.to(U32)
    # A lower lane of this same store has not reached memory yet.
    other = thread_of(old) - warp.first_thread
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


@subroutine(4)
def _handle_conflict(
    frame: Frame, region_address: Value, cell: Value, old: Value, new: Value
) -> None:
    """Ask Python about a conflict, unless its sites are known to race. Note those that do."""
    region, machine = Struct(Region, region_address), frame.machine
    is_known = Variable(constant(0, BOOL))
    with when(machine.contests):
        is_known.value = contests.is_contested(frame, region, old, new)
    with when(~is_known.value & (frame.instruction.tally.reported == 0)):
        address = region.start + machine.offsets[thread_of(new) % WARP]
        is_known.value = frame.call_host(Event.CONFLICT, address, cell, old, new) != 0
        with when(is_known.value):
            contests.note_pair(frame, region, old, new)
    with when(is_known.value & contests.has_room(machine)):
        contests.note_contest(frame, region, cell, old, new)
    with when(is_known.value & ~contests.has_room(machine)):
        frame.instruction.tally.reported = 1


def _report_if_conflicting(
    frame: Frame, region: Struct, cell: Array, old: Value, new: Value, meet: Value
) -> None:
    with when(meet & kinds_conflict(old, new, between_blocks=True), rarely=True):
        is_wanted = (frame.instruction.tally.reported == 0) | contests.has_room(frame.machine)
        with when(is_wanted & (kinds_conflict(old, new) | ~_is_in_block(frame, region, old))):
            frame.call(_handle_conflict, region.address, cell.address, old, new)


@subroutine(4)
def _check_against_reads(
    frame: Frame, region_address: Value, address: Value, new: Value, floor: Value
) -> None:
    """Check a write against a cell's reads, without changing the cell."""
    region, cell, lane = Struct(Region, region_address), Array(address, U64), thread_of(new) % WARP

    def meets(old: Value) -> Value:
        unordered = (old >= floor) & ~_is_ordered(frame, region, old, lane)
        return unordered & (old & new & BYTE_BITS != 0)

    # Two writes may be of the same value, which only `_check_and_record` can tell.
    with when(~meets(cell[0])):
        for old in (cell[1], cell[2]):
            _report_if_conflicting(frame, region, cell, old, new, meets(old) & ~is_store(old))


def _may_agree(frame: Frame, region: Struct, olds: list[Value], new: Value) -> Value:
    """Whether a store would be harmless if it wrote the same value as the cell's last."""
    warp, in_step = frame.warp, contests.runs_in_step(frame, region)
    # Where warps run in step, the same thread of every block makes the store of a scalar.
    is_another = (thread_of(olds[0]) != thread_of(new)) | (in_step & (warp.mask == 1))
    # There, too, updates of one element load it together. They agree, and all but one are lost.
    first, second = (is_read(old) & (old >> TIME_SHIFT >= warp.block.since) for old in olds[1:])
    may: Value = is_another & ~(in_step & (frame.instruction.stores_input != 0) & (first | second))
    return may


@subroutine(4)
def _check_and_record(
    frame: Frame, region_address: Value, address: Value, new: Value, floor: Value
) -> None:
    """Check an access against a cell that holds recent records, and record it there."""
    region, cell, warp = Struct(Region, region_address), Array(address, U64), frame.warp
    lane = thread_of(new) % WARP
    olds = [cell[slot] for slot in range(3)]
    live = [(old >= floor) & ~_is_ordered(frame, region, old, lane) for old in olds]
    overlap = [old & new & BYTE_BITS != 0 for old in olds]

    # Threads that write one value to one place do no harm, nor do they by reading it back.
    with when(live[0] & overlap[0] & is_store(new) & _may_agree(frame, region, olds, new)):  # noqa: SIM117
        with when(frame.call(_writes_same_value, region_address, lane, olds[0])):
            other = thread_of(olds[0]) - warp.first_thread
            warp.agreed |= lane_bit(lane) | select(other < WARP, lane_bit(other % WARP), 0)
            cell[0] = new | AGREED
            return_()
    agreed = (olds[0] & AGREED != 0) & has_lane(warp.agreed, lane) & ~is_store(new)

    for slot, old in enumerate(olds):
        meet = Variable(live[slot] & overlap[slot] & ~agreed)
        if slot:  # These slots hold a write only if the word's bytes are written apart.
            with when(meet.value & is_store(old) & is_store(new), rarely=True):
                meet.value = frame.call(_writes_same_value, region_address, lane, old) == 0
        _report_if_conflicting(frame, region, cell, old, new, meet.value)

    with when(is_store(new) & (overlap[0] | ~live[0])):
        cell[0] = new
        return_()
    alike = (olds[1] ^ new) & (KIND_BITS | BYTE_BITS) == 0
    settled = (olds[1] >> TIME_SHIFT < warp.block.barrier_time) | alike
    cell[select((olds[1] < floor) | (~live[1] & settled), constant(1, U32), 2)] = new


def _holds_only_same_kind(frame: Frame, cell: Array, new: Value, floor: Value) -> Value:
    """Whether the cell holds only other warps' accesses of this kind, which do not conflict."""
    alike = ((cell[1] ^ new) & KIND_BITS == 0) & (cell[1] >= floor)
    alike &= ((cell[2] ^ new) & KIND_BITS == 0) | (cell[2] < floor)
    alike &= new & KIND_BITS != BLOCK_ATOMIC
    block, time = frame.warp.block, cell[1] >> TIME_SHIFT
    other_warp = (thread_of(cell[1]) / WARP != thread_of(new) / WARP) & (time >= block.barrier_time)
    same_kind_only: Value = (
        (cell[0] < floor) & ~is_store(new) & alike & (other_warp | (time < block.since))
    )
    return same_kind_only


def _meets_a_copy(cells: Value, offsets: Array, grain: Value, width: Value) -> Value:
    """Whether any lane's bytes are those of a copy in flight. A copy covers whole words."""
    records = Variable(constant(0, U64.times(WARP)))
    for word in count(maximum(width / 4, 1)):
        records.value |= gather(cells, (offsets.lanes + word * 4 >> grain) * CELL_BYTES, U64)
    return is_in_flight(reduce("or", records.value))


@subroutine(2)
def _check_races(frame: Frame, region_address: Value, mask: Value) -> None:
    region, warp, machine = Struct(Region, region_address), frame.warp, frame.machine
    floor = select(region.space == Space.SHARED, warp.block.barrier_time, machine.floor)
    floor <<= TIME_SHIFT  # Records below this are ordered before any new access.
    record = _warp_record(frame)
    cells, offsets = warp.bases[region.space] + region.cells, machine.offsets
    grain, width = region.grain, frame.instruction.width.to(U32)
    free_slot = select(is_store(record), constant(0, U32), 1)
    left = Variable(mask.to(U32))

    def record_of(lane: Value) -> Value:
        touched = select(grain == 0, 15, bytes_in_word(offsets[lane], width))
        own: Value = record + (lane << THREAD_SHIFT | touched << BYTES_SHIFT)
        return own

    def cells_of(lane: Value) -> Iterator[Array]:
        for word in count(maximum(width >> grain, 1)):
            yield Array(cells + ((offsets[lane] >> grain) + word).to(U64) * CELL_BYTES, U64)

    with when(machine.followed_site, rarely=True):
        with when(~is_read(record) | (site_of(record) + 1 == machine.followed_site)):
            for lane in each_lane(left.value):
                for cell in cells_of(lane):
                    frame.call(
                        contests.follow_contest, region_address, cell.address, record_of(lane)
                    )
        return_()
    only_copies = frame.instruction.may_race_in_shared == SharedCheck.COPIES
    with when(only_copies & (region.space == Space.SHARED)):  # noqa: SIM117
        with when(~_meets_a_copy(cells, offsets, grain, width)):
            return_()
    with when(region.space == Space.GLOBAL):
        runs.expand_lines(frame, region, floor)
    with when((width == 4) & (grain == 2)):
        since = select(region.space == Space.SHARED, 0, warp.block.since)
        for first in (0, runs.HALF):
            with when(~mask >> first & 2**runs.HALF - 1 == 0):
                left.value &= ~runs.record_half(frame, cells, first, record, floor, since)
    # Lanes that write single bytes of one word would evict its reads before the last lane is
    # checked, so check them all against the reads first.
    with when((width < 4) & (grain == 2) & is_store(record), rarely=True):
        for lane in each_lane(left.value):
            address = cells + (offsets[lane] >> grain).to(U64) * CELL_BYTES
            frame.call(_check_against_reads, region_address, address, record_of(lane), floor)
    # Atomics are recorded in the order in which they apply, so that a cell keeps the latest.
    flip = select(record & KIND_BITS == AccessKind.ATOMIC, machine.lane_flip, 0)
    for lane in lanes_in_turn(left.value, flip):
        new = record_of(lane)
        for cell in cells_of(lane):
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
