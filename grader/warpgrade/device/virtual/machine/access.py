"""Translates a warp's addresses to host memory. Every access goes through `locate`."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from warpgrade.device.virtual.jit.flow import each_lane, once, repeat, when
from warpgrade.device.virtual.jit.memory import (
    Struct,
    Variable,
    gather,
    load,
    prefetch,
    store,
    store_lanes,
)
from warpgrade.device.virtual.jit.types import U32, U64, Type
from warpgrade.device.virtual.jit.values import (
    Value,
    constant,
    first_lane,
    mask_to_bools,
    maximum,
    popcount,
    select,
    vector,
)
from warpgrade.device.virtual.machine.addresses import emit_slot_of
from warpgrade.device.virtual.machine.frame import Frame, lane_numbers, subroutine
from warpgrade.device.virtual.machine.state import ALL_LANES, WARP, Event, Space

_HALF = WARP // 2


@dataclass(frozen=True)
class Request:
    """The lanes of one access whose addresses are valid and lie in the same region.

    In `offsets`, inactive lanes repeat the offset of the first active lane.
    """

    region: Struct
    data: Value
    taint: Value
    offsets: Value
    mask: Value


@subroutine(2)
def _report_bad_address(frame: Frame, lanes: Value, address: Value) -> None:
    tally = frame.instruction.tally
    with when(tally.faults == 0):
        tally.bad_address = address
        frame.call_host(Event.BAD_ADDRESS, first_lane(lanes), address)
    tally.faults += popcount(lanes)


def locate(
    frame: Frame, operand: int, kind: Type, width: int, writes: bool, only: Value | None = None
) -> Iterator[Request]:
    """Emit a loop over the regions that the active lanes address. There is nearly always just one.

    Lanes that are out of bounds or misaligned are reported and left out. `only` is a mask that
    replaces that of the active lanes, and must not be empty.
    """
    displacement = frame.instruction.immediate.to(kind)
    left = Variable(frame.warp.mask if only is None else only)
    with repeat() as loop:
        lanes, row = left.value, frame.lanes(operand, kind)
        addresses = row.lanes + displacement
        slot = emit_slot_of(row[first_lane(lanes)] + displacement)
        region = frame.machine.regions.offset_by(slot)
        limit = maximum(region.size - (width - 1), 0).to(kind)
        if writes:
            limit = select(region.space == Space.CONSTANT, 0, limit)
        offsets = addresses - region.start.to(kind)
        valid = Variable(((offsets < limit) & (offsets & (width - 1) == 0)).mask() & lanes)
        left.value = 0
        with when(valid.value != lanes, rarely=True):
            here = (emit_slot_of(addresses) == slot).mask() & lanes
            faulty = here & ~valid.value
            with when(faulty):
                frame.call(_report_bad_address, faulty, row[first_lane(faulty)] + displacement)
            left.value = lanes & ~here
            valid.value &= here
        mask = valid.value
        with when(mask):
            first = (row[first_lane(mask)] + displacement - region.start.to(kind)).to(U32)
            near = select(mask_to_bools(mask), offsets.to(U32), first)
            near += (near & region.interleaved_bits) * (WARP - 1)
            near += lane_numbers() * region.lane_stride
            frame.machine.offsets.lanes = near
            base = frame.warp.bases[region.space]
            yield Request(region, base + region.data, base + region.taint, near, mask)
        loop.stop_if(left.value == 0)


def lanes_in_turn(mask: Value, flip: Value) -> Iterator[Value]:
    """Emit a loop over the lanes of `mask`, in ascending order of `lane ^ flip`."""
    flip, turns = flip % WARP, Variable(mask)
    with when(flip, rarely=True):
        turns.value = (mask >> (lane_numbers() ^ flip) & 1 != 0).mask()
    for turn in each_lane(turns.value):
        yield turn ^ flip


def load_elements(bases: list[Value], offsets: Value, element: Type) -> list[Value]:
    """Load one element for each lane from each of `bases`.

    A gather is slow, so it is the last resort: each half of a warp nearly always reads one address,
    or consecutive ones.
    """
    halves = [
        _load_half(bases, offsets.shuffled(range(first, first + _HALF)), element)
        for first in (0, _HALF)
    ]
    return [low.shuffled(range(WARP), then=high) for low, high in zip(*halves, strict=True)]


def _load_half(bases: list[Value], offsets: Value, element: Type) -> list[Value]:
    kind, first = element.times(_HALF), offsets[0]
    results = [Variable(constant(0, kind)) for _ in bases]
    steps = vector(range(0, _HALF * element.size, element.size), U32)
    with once() as cases:
        with when((offsets != steps + first).mask() == 0):
            for result, base in zip(results, bases, strict=True):
                result.value = load(base + first, kind)
            cases.stop()
        with when((offsets != first).mask() == 0):
            for result, base in zip(results, bases, strict=True):
                result.value = load(base + first, element)
            cases.stop()
        for result, base in zip(results, bases, strict=True):
            result.value = gather(base, offsets, U64 if element.bits == 64 else U32)
    return [result.value for result in results]


def store_elements(frame: Frame, request: Request, places: list[tuple[Value, Value]]) -> None:
    """For each base and vector, store the request's lanes at their offsets from the base."""
    size, lane = places[0][1].type.size, first_lane(request.mask)
    start = frame.machine.offsets[lane] - lane * size
    with once() as cases:
        with when((request.offsets != lane_numbers() * size + start).mask() & request.mask == 0):
            for base, values in places:
                origin = base + frame.machine.offsets[lane] - lane * size
                store_lanes(origin, values, request.mask)
            cases.stop()
        # A block that is 16 threads wide writes two rows.
        offsets = frame.machine.offsets
        starts = select(lane_numbers() < _HALF, offsets[0], offsets[_HALF] - _HALF * size)
        is_two_runs = (request.offsets != lane_numbers() * size + starts).mask() == 0
        with when(is_two_runs & (request.mask == ALL_LANES)):
            for (base, values), first in itertools.product(places, (0, _HALF)):
                store(base + offsets[first], values.shuffled(range(first, first + _HALF)))
                prefetch(base + offsets[first] + _HALF * size)
            cases.stop()
        for each in each_lane(request.mask):
            offset = frame.machine.offsets[each]
            for base, values in places:
                store(base + offset, values[each])
