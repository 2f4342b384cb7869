"""Compiled code that notes which reads and writes race, and knows them again in a second run.

A cell keeps only two reads, so when a write meets one, other threads may have read the word too.
The first run therefore notes the word, the read's site and the *epoch*: the stretch between
barriers of the smallest group that holds both threads. In the second run, any read of that word
from that site and in that epoch counts as racing, unless the reader is the only writer.

Where spare warps repeat a block's loads, as in Triton, any word may race within its block. Each
block does alike, so those notes name only the array and the warps. In the second run a warp's reads
count as racing, unless it has been seen to write and never to lose a race.

The notes are kept in a hash table of 64-bit keys and values.
"""

from collections.abc import Iterator
from enum import IntEnum

from warpgrade.device.virtual.detectors.races.records import (
    BYTE_BITS,
    TIME_SHIFT,
    is_read,
    site_of,
    thread_of,
)
from warpgrade.device.virtual.detectors.taint import FOLLOWED, set_taint, taint_of
from warpgrade.device.virtual.jit.flow import count, return_, when
from warpgrade.device.virtual.jit.memory import Array, Struct
from warpgrade.device.virtual.jit.types import U32, U64
from warpgrade.device.virtual.jit.units import native
from warpgrade.device.virtual.jit.values import Operand, Value, constant, maximum, select, typed
from warpgrade.device.virtual.machine.frame import Frame, subroutine
from warpgrade.device.virtual.machine.state import WARP, Event, Machine, Region, Space

_ENTRY_BITS, _ENTRY_BYTES, _MAX_PROBES = 22, 16, 256
MAX_CONTESTS = 2 ** (_ENTRY_BITS - 1)
"""With this many entries the table counts as full, and no race of the launch is excused."""
TABLE_BYTES = (2**_ENTRY_BITS + _MAX_PROBES) * _ENTRY_BYTES
_MAX_NAMED_READERS = 2**16
_MANY = 2**64 - 1
_MIXER = 0x9E3779B97F4A7C15


class _Note(IntEnum):
    PAIR = 1  # two sites that race
    WRITE = 2  # a word whose writes race with the site's reads
    READ = 3  # one thread's read, which came after the write
    READS = 4  # a word's reads, but for those of the writer that the value names
    REPEATED = 5  # an array that the site reads and its own block writes
    WRITER = 6  # a warp that writes there
    READER = 7  # a warp whose read there has met another warp's write


def _key(note: _Note, *parts: Operand) -> Value:
    key = constant(note * _MIXER, U64)
    for part in parts:
        key = (key ^ typed(part, U64)) * _MIXER
        key ^= key >> 32
    return key | 1


def _probe(machine: Struct, key: Value) -> Iterator[Array]:
    """Emit a search, whose body gets the entry that holds the key or is free for it."""
    for probe in count(_MAX_PROBES):
        entry = Array(machine.contests + ((key >> 64 - _ENTRY_BITS) + probe) * _ENTRY_BYTES, U64)
        with when((entry[0] == key) | (entry[0] == 0)):
            yield entry


@native
def _look_up_contest(machine: Value, key: Value) -> None:
    for entry in _probe(Struct(Machine, machine), key):
        return_(entry[1])


@native
def _add_contest(address: Value, key: Value, value: Value) -> None:
    """A key that is given two different values keeps `_MANY`."""
    machine = Struct(Machine, address)
    for entry in _probe(machine, key):
        entry[1] = select((entry[0] == 0) | (entry[1] == value), value, _MANY)
        machine.contest_count += (entry[0] == 0).to(U32)
        entry[0] = key
        return_()
    machine.contest_count = MAX_CONTESTS


def _pair(frame: Frame, region: Struct, old: Value, new: Value) -> Value:
    """Where spare threads repeat a load, their race must not stand for one between blocks."""
    sites = site_of(old) * site_of(new), site_of(old) + site_of(new)
    return _key(_Note.PAIR, *sites, _may_be_repeat(frame, region, old).to(U64))


def runs_in_step(frame: Frame, region: Struct) -> Value:
    """Whether the rules for warps that run in step apply. Shared memory keeps the usual ones."""
    applies: Value = (frame.machine.in_step != 0) & (region.space == Space.GLOBAL)
    return applies


def _may_be_repeat(frame: Frame, region: Struct, old: Value) -> Value:
    repeats: Value = runs_in_step(frame, region) & (old >> TIME_SHIFT >= frame.warp.block.since)
    return repeats


def _epochs(frame: Frame) -> tuple[Value, Value, Value]:
    """Numbers for the current epoch of the warp, of the block and of the grid."""
    warp, barrier_time = frame.warp, frame.warp.block.barrier_time
    of_warp = maximum(warp.sync_time, barrier_time) * 1024 + warp.first_thread + 2
    return of_warp, barrier_time * 1024 + 1, frame.machine.floor * 1024


def _identity(frame: Frame, record: Value) -> Value:
    identity: Value = frame.warp.block.index * 1024 + thread_of(record) + 1
    return identity


def is_contested(frame: Frame, region: Struct, old: Value, new: Value) -> Value:
    """Whether the sites of these records are known to race. There must be a table."""
    return _look_up_contest(frame.machine.address, _pair(frame, region, old, new)) != 0


def note_pair(frame: Frame, region: Struct, old: Value, new: Value) -> None:
    _add_contest(frame.machine.address, _pair(frame, region, old, new), 1)


def has_room(machine: Struct) -> Value:
    room: Value = (machine.contests != 0) & (machine.contest_count < MAX_CONTESTS)
    return room


def note_contest(frame: Frame, region: Struct, cell: Value, old: Value, new: Value) -> None:
    """Emit the notes for a read and a write that race."""
    is_repeat = _may_be_repeat(frame, region, old)
    with when(is_repeat):
        _note_warps(frame, region, *_read_and_write(old, new))
    with when(~is_repeat):
        _note_word(frame, region, cell, old, new)


def _read_and_write(old: Value, new: Value) -> tuple[Value, Value]:
    return select(is_read(new), new, old), select(is_read(new), old, new)


def _note_warps(frame: Frame, region: Struct, read: Value, write: Value) -> None:
    machine, array = frame.machine.address, (region.start, site_of(read))
    reader, writer = thread_of(read) / WARP, thread_of(write) / WARP
    _add_contest(machine, _key(_Note.REPEATED, *array), 1)
    _add_contest(machine, _key(_Note.WRITER, *array, writer), 1)
    with when(reader != writer):
        _add_contest(machine, _key(_Note.READER, *array, reader), 1)


def _note_word(frame: Frame, region: Struct, cell: Value, old: Value, new: Value) -> None:
    warp, machine, (read, write) = frame.warp, frame.machine.address, _read_and_write(old, new)
    word, site = cell - warp.bases[region.space], site_of(read)
    of_warp, of_block, of_grid = _epochs(frame)
    in_block = (old >> TIME_SHIFT >= warp.block.since) | (region.space == Space.SHARED)
    in_warp = thread_of(old) - warp.first_thread < WARP
    epoch, own = (
        select(in_block, select(in_warp, of_warp, of_block), of_grid),
        _identity(frame, new),
    )
    _add_contest(machine, _key(_Note.WRITE, word, site, write & BYTE_BITS, epoch), 1)
    # Naming each reader is exact, but a word that the whole grid reads would fill the table.
    names_reader = is_read(new) & (frame.machine.contest_count < _MAX_NAMED_READERS)
    with when(names_reader):
        _add_contest(machine, _key(_Note.READ, word, site, own, of_warp), 1)
    with when(~names_reader):
        writer = select(is_read(new), _MANY, own)
        _add_contest(machine, _key(_Note.READS, word, site, read & BYTE_BITS, epoch), writer)


@subroutine(3)
def follow_contest(frame: Frame, region_address: Value, cell: Value, record: Value) -> None:
    """In a second run, taint a racing read at the followed site, or report a write that it met.

    `Tally.reported` marks a read that has raced, and a write that Python need not see again.
    """
    region, machine = Struct(Region, region_address), frame.machine
    word, site = cell - frame.warp.bases[region.space], machine.followed_site - 1
    lane, own, epochs = thread_of(record) % WARP, _identity(frame, record), _epochs(frame)

    def noted(note: _Note, *parts: Value) -> Value:
        return _look_up_contest(machine.address, _key(note, word, site, *parts))

    def of_array(note: _Note, *parts: Value) -> Value:
        return _look_up_contest(machine.address, _key(note, region.start, site, *parts)) != 0

    with when(~is_read(record)):
        of_warp, of_block, of_grid = (noted(_Note.WRITE, record & BYTE_BITS, e) for e in epochs)
        with when((of_warp | of_block | of_grid != 0) & (frame.instruction.tally.reported == 0)):
            frame.call_host(Event.CONFLICT, lane, region.space)
        return_()
    races = noted(_Note.READ, own, epochs[0]) != 0
    with_repeats, warp = of_array(_Note.REPEATED), thread_of(record) / WARP
    races |= with_repeats & (of_array(_Note.READER, warp) | ~of_array(_Note.WRITER, warp))
    for writer in (noted(_Note.READS, record & BYTE_BITS, epoch) for epoch in epochs):
        races |= (writer != 0) & (writer != own)
    with when(races):
        frame.warp.tainted, bit = 1, constant(1, U32) << lane
        frame.instruction.tally.reported = 1
        for result in count(frame.instruction.results):
            set_taint(taint_of(frame, result), bit, constant(FOLLOWED, U32), bit)
