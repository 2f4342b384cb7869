"""Picks the few loads to show for a value, from all that went into it."""

from collections.abc import Iterable
from dataclasses import dataclass

from warpgrade.device.virtual.tracing.history import Element, History, Source, is_private, is_shared
from warpgrade.device.virtual.tracing.numbers import is_shuffle, mixes_fragments
from warpgrade.protocol.tracing import Read, Reads

FIRST_LISTED, LAST_LISTED = 4, 2


@dataclass(frozen=True)
class Load:
    position: int
    element: Element


@dataclass(frozen=True)
class Inputs:
    reads: Reads
    loads: tuple[Load, ...]
    """One for each of the listed reads."""


def is_input(history: History, source: Source) -> bool:
    """Whether it is a value from memory that the thread did not store there itself."""
    if not history.step(source.position).access or history.own_store(source):
        return False
    return not (
        is_private(history.address(source.position)) or history.gives_no_row(source.position)
    )


def loads_of(history: History, source: Source) -> list[Load]:
    """The elements in one result of a load, which is nearly always just one."""
    elements = list(history.elements(source.position))
    each = len(elements) // len(history.step(source.position).results)
    return [Load(source.position, it) for it in elements[source.result * each :][:each]]


def inputs_of(history: History, position: int, arguments: Iterable[int] = ()) -> Inputs:
    """The inputs behind some or else all of a step's arguments."""
    behind = history.behind(position, arguments)
    steps = (history.step(source.position) for source in behind)
    has_other_lanes = any(is_shuffle(it) or mixes_fragments(it) for it in steps)
    sources = [source for source in behind if is_input(history, source)]
    if is_indirect := not sources and not has_other_lanes:
        earlier = (Source(it, 0) for it in range(position) if history.step(it).results)
        sources = [source for source in earlier if is_input(history, source)][-FIRST_LISTED:]
    # A value that is loaded again, as in a second pass over a row, counts once.
    distinct = {(*_address_and_bits(history, it), it.result): it for it in reversed(sources)}
    # Zeros in shared memory are mostly a tile's padding.
    telling = [it for (at, bits, _), it in distinct.items() if bits or not is_shared(at)]
    is_long = len(distinct) > FIRST_LISTED + LAST_LISTED
    sources = sorted(telling if is_long and telling else distinct.values())
    listed = (*sources[:FIRST_LISTED], *sources[FIRST_LISTED:][-LAST_LISTED:])
    loads = tuple(load for source in listed for load in loads_of(history, source))
    reads = tuple(Read(load.element.name, load.element.value) for load in loads)
    return Inputs(Reads(reads, len(distinct) - len(listed), has_other_lanes, is_indirect), loads)


def _address_and_bits(history: History, source: Source) -> tuple[int, int]:
    return history.address(source.position), history.results(source.position)[source.result]
