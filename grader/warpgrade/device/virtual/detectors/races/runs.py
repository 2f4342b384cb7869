"""Compiled code that records a whole run of consecutive words at once, if no access can conflict.

Each 128-byte *line* of global memory has a *summary*: one cell that stands for all 32 of its own,
while only whole warps have used the line, in order. A kernel that streams through an array then
never touches its cells, which are six times its size. Any other access first *expands* the summary.
"""

from warpgrade.device.virtual.detectors.races.records import (
    BYTE_BITS,
    BYTES_SHIFT,
    KIND_BITS,
    THREAD_SHIFT,
    TIME_SHIFT,
    is_in_flight,
    is_store,
    thread_of,
)
from warpgrade.device.virtual.jit.flow import count, each_lane, once, return_, when
from warpgrade.device.virtual.jit.memory import Array, Struct, Variable, prefetch
from warpgrade.device.virtual.jit.types import U32, U64
from warpgrade.device.virtual.jit.units import native
from warpgrade.device.virtual.jit.values import Value, constant, first_lane, reduce, select, vector
from warpgrade.device.virtual.machine.frame import Frame, lane_numbers
from warpgrade.device.virtual.machine.state import CELL_BYTES, LINE_BYTES, WARP

HALF = WARP // 2
_SLOTS, _CACHE_LINE_BYTES = 3, 64
_EXPANDED = KIND_BITS
"""As the kind of a summary's first record, says that the line's own cells are in use."""
_MAPPING_BITS = 1023 << THREAD_SHIFT | BYTE_BITS
"""In a summary: the thread of the line's first word, and log2 of the words that each thread has."""


def _summary(region: Struct, line: Value) -> Array:
    return Array(region.summaries + line.to(U64) * CELL_BYTES, U64, _SLOTS)


def _is_expanded(first: Value, floor: Value) -> Value:
    is_marked: Value = (first & KIND_BITS == _EXPANDED) & (first >= floor)
    return is_marked


def _is_settled(block: Struct, second: Value, new: Value, floor: Value) -> Value:
    """Whether a new read may replace a cell's second record. Otherwise it takes the third."""
    is_old = (second < floor) | (second >> TIME_SHIFT < block.barrier_time)
    settled: Value = is_old | ((second ^ new) & KIND_BITS == 0)
    return settled


def summarise(frame: Frame, region: Struct, offset: Value, record: Value, floor: Value) -> Value:
    """Record that the warp's lanes use consecutive elements from `offset`, a multiple of a line.

    Return whether that was done. If not, some lines may have it, and it is safe to record again.
    """
    block, words = frame.warp.block, frame.instruction.width.to(U32) / 4
    shift, done = first_lane(words), Variable(constant(1, U32))
    for index in count(words):
        summary = _summary(region, offset / LINE_BYTES + index)
        new = record + (index * WARP >> shift << THREAD_SHIFT | shift << BYTES_SHIFT)
        olds = [summary[slot] for slot in range(_SLOTS)]
        in_order = ~_is_expanded(olds[0], floor)
        for old in olds:
            time, is_own = old >> TIME_SHIFT, (old ^ new) & _MAPPING_BITS == 0
            in_block = (time >= block.since) & ((time < block.barrier_time) | is_own)
            in_order &= (old < floor) | in_block
        with when(in_order):
            second_or_third = select(_is_settled(block, olds[1], new, floor), constant(1, U32), 2)
            summary[select(is_store(new), 0, second_or_third)] = new
        done.value &= in_order.to(U32)
    was_done: Value = done.value != 0
    return was_done


@native
def _expand(cells: Value, address: Value, floor: Value) -> None:
    """Copy each of a summary's recent records to the cells of its line."""
    summary = Array(address, U64)
    for slot in count(_SLOTS):
        record = summary[slot]
        with when(record >= floor):
            for word in count(WARP):
                later = (word >> ((record & BYTE_BITS) >> BYTES_SHIFT).to(U32)) << THREAD_SHIFT
                Array(cells, U64)[word * _SLOTS + slot] = (record | BYTE_BITS) + later
    return_()


def expand_lines(frame: Frame, region: Struct, floor: Value) -> None:
    """Make the cells of the active lanes' lines ready for use."""
    offsets = frame.machine.offsets
    lines = offsets.lanes / LINE_BYTES
    starts = (lines != lines.shuffled([0, *range(WARP - 1)])).mask() | 1
    # An inactive lane repeats the first active one's offset, so every line here is in use.
    for lane in each_lane(starts):
        line = offsets[lane] / LINE_BYTES
        summary = _summary(region, line)
        with when(~_is_expanded(summary[0], floor)):
            with when(reduce("umax", summary.lanes) >= floor):
                _expand(region.cells + line.to(U64) * (WARP * CELL_BYTES), summary.address, floor)
            summary[0] = frame.machine.time << TIME_SHIFT | _EXPANDED


def is_run(offsets: Value, width: Value) -> Value:
    """Whether the lanes use consecutive elements of whole words, from the start of a line."""
    start = offsets[0]
    in_order = (offsets - start != lane_numbers() * width).mask() == 0
    is_aligned: Value = in_order & (start % LINE_BYTES == 0) & (width >= 4)
    return is_aligned


def record_half(
    frame: Frame, cells: Value, first: int, record: Value, floor: Value, since: Value
) -> Value:
    """Record 16 lanes' accesses in the cells of 16 consecutive words, if all before are ordered.

    `since` is the time from which a record is this block's. Return the mask of the lanes recorded.
    """
    offsets, block, lanes = frame.machine.offsets, frame.warp.block, range(first, first + HALF)
    done = Variable(constant(0, U32))
    steps = vector(range(0, 4 * HALF, 4), U32)
    with once() as attempt:
        attempt.stop_if((offsets.lanes.shuffled(lanes) - offsets[first] != steps).mask() != 0)
        run = Array(cells + (offsets[first] / 4).to(U64) * CELL_BYTES, U64, _SLOTS * HALF)
        with when(since):  # In global memory, the next block will want the next cells.
            for ahead in range(0, HALF * CELL_BYTES, _CACHE_LINE_BYTES):
                prefetch(run.at(_SLOTS * HALF) + ahead)
        threads = [lane << THREAD_SHIFT | BYTE_BITS for lane in lanes for _ in range(_SLOTS)]
        pattern = [*range(_SLOTS)] * HALF
        with when(is_store(record) & (reduce("umax", run.lanes) < floor)):
            run.lanes = (vector(threads, U64) | record) & vector([-(n == 0) for n in pattern], U64)
            done.value = 2**HALF - 1 << first
        attempt.stop_if(done.value != 0)
        olds, news, slots = run.lanes, vector(threads, U64) | record, vector(pattern, U64)
        with when(~reduce("and", olds < floor)):
            times = olds >> TIME_SHIFT
            is_own = (thread_of(olds) == thread_of(news)) & ~is_in_flight(olds)
            is_ordered = (olds < floor) | (
                (times >= since) & ((times < block.barrier_time) | is_own)
            )
            is_alike = (olds ^ news) & (KIND_BITS | BYTE_BITS) == 0
            is_settled = (olds < floor) | (times < block.barrier_time) | is_alike
            is_fit = is_ordered & (is_settled | (slots != 1) | is_store(record))
            attempt.stop_if(~reduce("and", is_fit))
        run.lanes = select(slots == select(is_store(record), constant(0, U64), 1), news, olds)
        done.value = 2**HALF - 1 << first
    recorded: Value = done.value
    return recorded
