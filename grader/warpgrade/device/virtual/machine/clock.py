"""Compiled code that times a block as if it had an SM to itself. It runs only with counters on.

Latency is followed for each warp. A load that its own basic block uses is charged at the block's
end. Any other load or copy joins a *flight*, and costs what is left of its latency when the warp
needs it.

Bandwidth is followed for the whole block, whose sectors queue in the order of their requests. All
the work between two barriers gives that queue time to move. Sectors that a warp has waited for by
the second barrier, and that this time did not cover, are *exposed*.
"""

import ctypes
import functools
from collections.abc import Iterable

from warpgrade.device.virtual.jit.flow import when
from warpgrade.device.virtual.jit.memory import Array, Struct, fill
from warpgrade.device.virtual.jit.types import BOOL, U32, U64, Type
from warpgrade.device.virtual.jit.units import Unit
from warpgrade.device.virtual.jit.values import (
    Value,
    first_lane,
    mask_to_bools,
    maximum,
    minimum,
    reduce,
    select,
)
from warpgrade.device.virtual.machine.addresses import emit_slot_of
from warpgrade.device.virtual.machine.frame import Frame, fixed_handler, handler
from warpgrade.device.virtual.machine.state import (
    COPY_FLIGHT,
    TIMED_GROUPS,
    TIMED_PHASES,
    WORK_PER_SECTOR,
    Block,
    Warp,
)

_BARRIER_BYTES = 8
_PLACES_PER_VARIABLE = 7
"""Odd, so that barrier objects in variables of their own all get different places."""


def _excess(amount: Value, over: Value) -> Value:
    return maximum(amount, over) - over


def _clear(struct: Struct, layout: type[ctypes.Structure], first_field: str) -> None:
    """Zero a structure from one field to its end."""
    offset = getattr(layout, first_field).offset
    fill(struct.address + offset, 0, ctypes.sizeof(layout) - offset)


def reset(block: Struct, warps: Iterable[Struct]) -> None:
    _clear(block, Block, "requested")
    for warp in warps:
        _clear(warp, Warp, "cycles")


def charge_loads(warp: Struct) -> None:
    """Add the latency of the loads that the last basic block both made and used."""
    latency = warp.load_cycles.to(U64)
    warp.cycles += _excess(latency * warp.load_stages, minimum(latency, warp.slack))
    warp.load_cycles = 0


def note_load(frame: Frame, latency: Value, sectors: Value | int) -> None:
    """Time a request that reads memory, of which `sectors` come from beyond L1."""
    warp, block, instruction = frame.warp, frame.warp.block, frame.instruction
    before, flight = block.requested, instruction.flight
    block.requested = before + sectors
    with when(flight == 0):
        warp.load_cycles = maximum(warp.load_cycles, latency)
        with when(block.requested != before):
            block.awaited = block.requested
    with when(flight):
        start = warp.cycles - instruction.cycles + warp.load_cycles * instruction.stages_before
        warp.arrivals[flight] = maximum(warp.arrivals[flight], start + latency)
        warp.queued[flight] = block.requested


def note_shared_read(warp: Struct) -> None:
    """The warp works on a tile, which hides the copies that it has started."""
    warp.settled = warp.copied


def _count_unhidden(warp: Struct, awaited: Value) -> None:
    warp.machine.unhidden_copy_bytes += _excess(awaited, warp.settled)
    warp.settled = maximum(warp.settled, awaited)


def _wait(warp: Struct, stall: Value, queued: Value) -> None:
    warp.cycles += stall
    warp.machine.flight_cycles += stall
    warp.block.awaited = maximum(warp.block.awaited, queued)


def _wait_in_step(frame: Frame, arrival: Value, queued: Value) -> None:
    _wait(frame.warp, _excess(arrival, frame.warp.cycles - frame.instruction.cycles), queued)


@fixed_handler
def time_basic_block(frame: Frame) -> None:
    """Advance the warp's clock to the end of the basic block that it enters."""
    warp, instruction = frame.warp, frame.instruction
    timing = frame.machine.timings.offset_by(instruction.timing)
    charge_loads(warp)
    with when(timing.awaited):
        arrivals, queued = (
            select(mask_to_bools(timing.awaited), Array(each.address, U64, COPY_FLIGHT).lanes, 0)
            for each in (warp.arrivals, warp.queued)
        )
        stalls = _excess(arrivals, timing.first_uses.lanes + warp.cycles)
        _wait(warp, reduce("umax", stalls), reduce("umax", queued))
    warp.cycles += instruction.cycles
    warp.load_stages, warp.slack = timing.load_stages, timing.slack
    warp.block.work.lanes += timing.work.lanes


def _group_flight(number: Value) -> Value:
    return number % TIMED_GROUPS + (COPY_FLIGHT + 1)


@fixed_handler
def time_commit(frame: Frame) -> None:
    warp = frame.warp
    with when(frame.machine.counting):
        flight = _group_flight(warp.groups)
        warp.arrivals[flight] = warp.arrivals[COPY_FLIGHT]
        warp.queued[flight] = warp.queued[COPY_FLIGHT]
        warp.copied_by_group[warp.groups % TIMED_GROUPS] = warp.copied
        warp.groups += 1


@fixed_handler
def time_group_wait(frame: Frame) -> None:
    """The operand is how many of the latest groups may stay in flight."""
    warp = frame.warp
    with when(frame.machine.counting):
        spared = minimum(frame.lanes(0, U32)[first_lane(warp.mask)], TIMED_GROUPS - 1)
        with when(warp.groups > spared):
            group = warp.groups - spared - 1
            flight = _group_flight(group)
            _wait_in_step(frame, warp.arrivals[flight], warp.queued[flight])
            _count_unhidden(warp, warp.copied_by_group[group % TIMED_GROUPS])


def _phase(frame: Frame, kind: Type) -> Value:
    """The place of the barrier object at operand 0. Two that share one only wait for longer."""
    address = frame.lanes(0, kind)[first_lane(frame.warp.mask)] + frame.instruction.immediate.to(
        kind
    )
    place: Value = address / _BARRIER_BYTES + emit_slot_of(address) * _PLACES_PER_VARIABLE
    return place % TIMED_PHASES


@functools.cache
def tracking_timer(address: Type) -> Unit:
    """Makes a barrier object wait for all the copies that the warp has started."""

    def body(frame: Frame) -> None:
        warp, block = frame.warp, frame.warp.block
        with when(frame.machine.counting):
            phase = _phase(frame, address)
            block.arrivals[phase] = maximum(block.arrivals[phase], warp.arrivals[COPY_FLIGHT])
            block.queued[phase] = maximum(block.queued[phase], warp.queued[COPY_FLIGHT])
            warp.copied_by_phase[phase] = warp.copied

    return handler(f"warpgrade.clock.track.{address}", body)


@functools.cache
def phase_timer(address: Type) -> Unit:
    """Follows the test of a barrier object, and takes its result as a second operand."""

    def body(frame: Frame) -> None:
        block = frame.warp.block
        with when((frame.machine.counting != 0) & (frame.read(1, BOOL) & frame.warp.mask != 0)):
            phase = _phase(frame, address)
            _wait_in_step(frame, block.arrivals[phase], block.queued[phase])
            _count_unhidden(frame.warp, frame.warp.copied_by_phase[phase])

    return handler(f"warpgrade.clock.phase.{address}", body)


def finish_copies(warp: Struct) -> None:
    """A block keeps its shared memory until the copies into it have landed."""
    charge_loads(warp)
    _wait(warp, _excess(warp.arrivals[COPY_FLIGHT], warp.cycles), warp.queued[COPY_FLIGHT])


def serve_queue(block: Struct) -> None:
    """Account for the sectors since the last barrier, against each unit's work in that time."""
    served = minimum(block.served.lanes + block.work.lanes, block.requested * WORK_PER_SECTOR)
    block.served.lanes = maximum(served, block.awaited * WORK_PER_SECTOR)
    block.machine.exposed.lanes += block.served.lanes - served
    block.work.lanes = 0
