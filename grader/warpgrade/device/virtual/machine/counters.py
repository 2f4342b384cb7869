"""Compiled code that counts each memory request: sectors, cache misses, banks and contention."""

from warpgrade.device.virtual.jit.flow import count, each_distinct, each_lane, return_, when
from warpgrade.device.virtual.jit.memory import Array, Struct, Variable, fill, load, scratch
from warpgrade.device.virtual.jit.types import U8, U32, U64
from warpgrade.device.virtual.jit.values import (
    Value,
    constant,
    intrinsic,
    maximum,
    minimum,
    popcount,
    reduce,
    select,
)
from warpgrade.device.virtual.machine.clock import note_load, note_shared_read
from warpgrade.device.virtual.machine.frame import Frame, lane_numbers, subroutine
from warpgrade.device.virtual.machine.state import (
    COPY_FLIGHT,
    ROW_ALIGNMENT,
    WARP,
    AccessKind,
    Region,
    Space,
)

SECTOR_BYTES, LINE_BYTES, BANKS, BANK_BYTES = 32, 128, 32, 4
MATRIX_ROWS = 8
"""The rows of each matrix of `ldmatrix`. One lane gives the address of each."""
SECTOR_SHADOW_BYTES = 12
"""Each sector has three words: when it was last in L1, when in L2 with a low bit for dirty, and
the last launch that touched it."""
ATOMIC_COUNT_BITS = 16
ATOMIC_BYTES = 64
"""Global atomics are serialised within each aligned piece of this size."""


def _kind(frame: Frame) -> Value:
    kind: Value = frame.instruction.record_bits & 7
    return kind


def _keep_if_worst(frame: Frame, cost: Value, mask: Value, space: Space) -> None:
    """Remember the instruction's costliest request, to show it to the student."""
    tally = frame.instruction.tally
    with when(cost > tally.worst_cost, rarely=True):
        tally.worst_cost, tally.worst_mask, tally.worst_space = cost, mask, space
        tally.worst_offsets.lanes = frame.machine.offsets.lanes


def _distinct(values: Value, mask: Value) -> Value:
    """Count the distinct values. Inactive lanes must repeat the value of an active lane."""
    found = Variable(constant(0, U32))
    before = values.shuffled([0, *range(WARP - 1)])
    rising = (values < before).mask() == 0
    with when(rising):
        found.value = popcount((values != before).mask()) + 1
    with when(~rising):
        for _ in each_distinct(values, mask):
            found.value += 1
    return found.value


def _visit_caches(frame: Frame, shadow: Array, kind: Value) -> Value:
    """Model one sector's way through L1 and L2, and return its latency.

    It is a hit if fewer sectors than the cache holds have come in since its last use.
    """
    machine, tally = frame.machine, frame.instruction.tally
    cached = (kind == AccessKind.READ) & (frame.instruction.bypasses_l1 == 0)
    reads = kind <= AccessKind.ATOMIC
    in_l1 = cached & (machine.l1_clock - shadow[0] < machine.l1_sectors)
    with when(cached):
        machine.l1_clock += (~in_l1).to(U32)
        shadow[0] = machine.l1_clock
    cycles = Variable(machine.l1_cycles)
    with when(~in_l1):
        tally.l2_sectors += 1
        in_l2 = machine.l2_clock - (shadow[1] >> 1) < machine.l2_sectors
        was_dirty, writes = in_l2 & (shadow[1] & 1 != 0), kind >= AccessKind.ATOMIC
        machine.l2_clock += (~in_l2).to(U32)
        shadow[1] = machine.l2_clock << 1 | (was_dirty | writes)
        tally.dram_reads += reads & ~in_l2
        tally.dram_writes += writes & ~was_dirty
        cycles.value = select(in_l2, machine.l2_cycles, machine.dram_cycles)
    return cycles.value


@subroutine(2)
def _count_global(frame: Frame, region_address: Value, mask: Value) -> None:
    region, mask = Struct(Region, region_address), mask.to(U32)
    tally, offsets, kind = frame.instruction.tally, frame.machine.offsets.lanes, _kind(frame)
    sectors, latency = Variable(constant(0, U32)), Variable(constant(0, U32))
    missed_before = tally.l2_sectors
    for sector, _ in each_distinct(offsets / SECTOR_BYTES, mask):
        sectors.value += 1
        shadow = Array(region.sectors + sector * SECTOR_SHADOW_BYTES, U32)
        tally.new_sectors += shadow[2] != frame.machine.launch
        shadow[2] = frame.machine.launch
        cycles = _visit_caches(frame, shadow, kind)
        latency.value = maximum(latency.value, cycles)
    with when(kind <= AccessKind.ATOMIC):
        note_load(frame, latency.value, tally.l2_sectors - missed_before)
    wanted = popcount(mask) * frame.instruction.width
    tally.global_requests += 1
    addresses = Variable(sectors.value)
    with when(sectors.value != popcount(mask)):
        addresses.value = _distinct(offsets, mask)
    asked = addresses.value * frame.instruction.width.to(U32)
    tally.global_bytes += asked
    with when(frame.instruction.flight == COPY_FLIGHT):
        frame.warp.copied += asked
    tally.sectors += sectors.value
    tally.fewest_sectors += minimum(sectors.value, (wanted + (SECTOR_BYTES - 1)) / SECTOR_BYTES)
    tally.cache_lines += _distinct(offsets / LINE_BYTES, mask)
    _keep_if_worst(frame, sectors.value, mask, Space.GLOBAL)


def banks_of_run(offset: Value, is_run: Value) -> Value:
    """The mask of banks that half a warp uses to read one word, or 16 consecutive words."""
    banks = select(is_run, constant(2**16 - 1, U32), 1)
    return intrinsic("fshl", banks, banks, (offset / BANK_BYTES).to(U32))


def _count_shared_request(frame: Frame, mask: Value) -> None:
    frame.instruction.tally.shared_requests += 1
    with when(_kind(frame) <= AccessKind.VOLATILE_READ):
        frame.instruction.tally.shared_load_bytes += popcount(mask) * frame.instruction.width
        note_shared_read(frame.warp)


def count_one_pass(frame: Frame, mask: Value) -> None:
    tally = frame.instruction.tally
    _count_shared_request(frame, mask)
    tally.wavefronts += 1
    tally.fewest_wavefronts += 1


@subroutine(1)
def _bank_passes(frame: Frame, mask: Value) -> None:
    """Return the largest number of distinct words that the lanes request from one bank."""
    offsets, depths = frame.machine.offsets, Array(scratch(BANKS), U8, BANKS)
    words = offsets.lanes / BANK_BYTES
    lowest = reduce("umin", words) / BANKS
    with when(reduce("umax", words) / BANKS - lowest < 64):
        rows = Array(scratch(8 * BANKS), U64, BANKS)  # For each bank, a bit for each of its words.
        rows.lanes = 0
        for lane in each_lane(mask.to(U32)):
            word = offsets[lane] / BANK_BYTES
            rows[word % BANKS] |= constant(1, U64) << word / BANKS - lowest
        return_(reduce("umax", popcount(rows.lanes)))
    fill(depths.address, 0, BANKS)
    deepest = Variable(constant(0, U8))
    for word, _ in each_distinct(words, mask.to(U32)):
        depths[word % BANKS] += 1
        deepest.value = maximum(deepest.value, depths[word % BANKS])
    return_(deepest.value)


@subroutine(1)
def _count_shared(frame: Frame, mask: Value) -> None:
    """Count bank passes. Half or quarter warps serve a wide access, unless lane pairs coincide."""
    offsets, mask = frame.machine.offsets.lanes, mask.to(U32)
    width = frame.instruction.width.to(U32)
    with when(width <= BANK_BYTES):
        words = offsets / BANK_BYTES
        narrow = (words - words[0] >= BANKS).mask() == 0
        banks = reduce("or", constant(1, U32) << words % BANKS)
        with when(narrow | (popcount(banks) == popcount(mask))):
            count_one_pass(frame, mask)
            _keep_if_worst(frame, constant(1, U32), mask, Space.SHARED)
            return_()
    _count_shared_request(frame, mask)
    paired = constant(0, U32)
    for distance in (1, 2):
        partners = offsets.shuffled([lane ^ distance for lane in range(WARP)])
        paired |= (offsets != partners).mask() & mask == 0
    _count_phases(frame, maximum(width / BANK_BYTES >> paired, 1), mask)


def _count_phases(frame: Frame, phases: Value, mask: Value) -> None:
    """Count the passes of a shared request that equal parts of the warp make in turn."""
    tally, passes = frame.instruction.tally, Variable(constant(0, U32))
    for phase in count(phases):
        lanes = (lane_numbers() * phases / WARP == phase).mask() & mask
        passes.value += frame.call(_bank_passes, lanes).to(U32)
        tally.fewest_wavefronts += lanes != 0
    tally.wavefronts += passes.value
    _keep_if_worst(frame, passes.value, mask, Space.SHARED)


@subroutine(2)
def count_matrix_rows(frame: Frame, region_address: Value, mask: Value) -> None:
    """Count a request of `ldmatrix`. Each matrix is a phase, even if its rows repeat another's."""
    _count_shared_request(frame, mask.to(U32))
    _count_phases(frame, constant(WARP // MATRIX_ROWS, U32), mask.to(U32))


def count_shared_touched(block: Struct) -> None:
    """Count the shared bytes that a finished block has written, which are those with no taint."""
    taint, written = block.shared + block.shared_bytes, Variable(constant(0, U32))
    for row in count((block.shared_bytes / ROW_ALIGNMENT).to(U32)):
        for start in range(0, ROW_ALIGNMENT, WARP):
            piece = load(taint + (row * ROW_ALIGNMENT + start).to(U64), U8.times(WARP))
            written.value += popcount((piece == 0).mask())
    block.machine.shared_touched = maximum(block.machine.shared_touched, written.value.to(U64))


@subroutine(2)
def _count_atomic(frame: Frame, region_address: Value, mask: Value) -> None:
    """Count serialised updates of one address. The assembler may first sum a warp's into one."""
    region, mask, machine = Struct(Region, region_address), mask.to(U32), frame.machine
    tally, offsets = frame.instruction.tally, machine.offsets.lanes
    merged = (frame.instruction.aggregates != 0) & ((offsets != offsets[0]).mask() == 0)
    is_global = region.space == Space.GLOBAL
    deepest = Variable(constant(0, U32))
    for offset, lanes in each_distinct(offsets, mask):
        turns = select(merged, 1, popcount(lanes))
        deepest.value = maximum(deepest.value, turns)
        tally.atomic_conflicts += popcount(lanes) - 1
        with when(is_global):
            piece = (region.start + offset) / ATOMIC_BYTES
            slot = piece * 0x9E3779B97F4A7C15 >> 64 - ATOMIC_COUNT_BITS
            counts = Array(machine.atomic_counts, U64)
            counts[slot] += turns
            machine.hottest_address = maximum(machine.hottest_address, counts[slot])
            tally.global_atomic_passes += turns
    with when(is_global):
        tally.global_atomics += popcount(mask)
    with when(~is_global):
        tally.shared_atomics += popcount(mask)
        tally.shared_atomic_passes += deepest.value


@subroutine(2)
def count_request(frame: Frame, region_address: Value, mask: Value) -> None:
    region, tally = Struct(Region, region_address), frame.instruction.tally
    with when(_kind(frame) == AccessKind.ATOMIC):
        frame.call(_count_atomic, region_address, mask)
    with when(region.space == Space.SHARED):
        return_(frame.call(_count_shared, mask))
    with when(region.space == Space.GLOBAL):
        return_(frame.call(_count_global, region_address, mask))
    own = frame.machine.offsets.lanes - lane_numbers() * region.lane_stride
    addresses = _distinct(own, mask.to(U32))
    with when(region.space == Space.CONSTANT):
        tally.constant_requests += 1
        tally.constant_replays += addresses - 1
        return_()
    # A card interleaves the threads' local words, so one index for all lanes is coalesced.
    words = maximum(frame.instruction.width.to(U32) / 4, 1)
    tally.local_requests += 1
    tally.local_sectors += minimum(addresses * 4, popcount(mask.to(U32))) * words
    with when(_kind(frame) <= AccessKind.ATOMIC):
        note_load(frame, frame.machine.l1_cycles, 0)
