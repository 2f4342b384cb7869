"""Compiled code that follows values from unwritten memory, for instructions to call.

Such values are followed by their *taint*. A byte of memory has a byte of taint: 0 if it is good,
`NEVER_WRITTEN`, or the number of its *origin*, which is the read that first met the unwritten
memory. A register has a mask of tainted lanes and one origin. A warp pays for this only once it has
loaded something tainted: from then on `propagate` runs before each of its instructions.

C++ may copy a struct that is only partly filled in. So an origin has two numbers: an odd one, and
the even one below it for a struct's garbage that has only been copied, which may reach the output.

The lanes that a masked load of Triton leaves out are followed too. They are zeros on today's cards,
so their use is only advice, and their origins give way to any other.
"""

from warpgrade.device.virtual.ir.steps import TaintRule
from warpgrade.device.virtual.jit.flow import count, each_lane, jump_to, when
from warpgrade.device.virtual.jit.memory import Array, Struct, Variable, fill
from warpgrade.device.virtual.jit.types import BOOL, U8, U32
from warpgrade.device.virtual.jit.values import (
    Value,
    constant,
    first_lane,
    has_lane,
    lane_bit,
    maximum,
    minimum,
    popcount,
    select,
)
from warpgrade.device.virtual.machine import state
from warpgrade.device.virtual.machine.frame import Frame, handler, subroutine

FOLLOWED = state.NEVER_WRITTEN + 2
"""The origin of a racing read's value, which the race detector follows in a run of its own."""
MASKED_NUMBERS = range(FOLLOWED + 2, 64, 2)
NUMBERS = range(MASKED_NUMBERS[-1] + 2, 256, 2)
COMPUTED = 1
"""The bit that makes an origin's number odd."""


def taint_of(frame: Frame, operand: Value | int) -> Struct:
    row = frame.instruction.operands[operand] / state.ROW_ALIGNMENT
    return Struct(state.Taint, frame.warp.taints).offset_by(row)


def set_taint(taint: Struct, lanes: Value, origin: Value, mask: Value) -> None:
    taint.lanes = (taint.lanes & ~mask) | lanes
    with when(lanes):
        taint.origin = origin


def _report_use(frame: Frame, lanes: Value, origin: Value) -> None:
    tally = frame.instruction.tally
    with when(tally.used_unwritten == 0):
        frame.call_host(state.Event.USED_UNWRITTEN, first_lane(lanes), origin)
    tally.used_unwritten = 1


@subroutine()
def propagate(frame: Frame) -> None:
    """Pass taint from an instruction's arguments to its results, then run the instruction."""
    instruction, mask = frame.instruction, frame.warp.mask
    rule, first = instruction.taint_rule, instruction.results.to(U32)
    lanes, origin = Variable(constant(0, U32)), Variable(constant(0, U32))
    for argument in count(select(rule == TaintRule.ADDRESS, 1, instruction.arguments)):
        taint = taint_of(frame, first + argument)
        is_kept = (rule != TaintRule.PACK) | (taint.origin & COMPUTED != 0)
        with when((taint.lanes & mask != 0) & is_kept):
            gives_way = (taint.origin < NUMBERS[0] - COMPUTED) & (origin.value != 0)
            # Of two masked loads, blame the one that has spread further, as through a sum.
            is_wider = popcount(taint.lanes & mask) > popcount(lanes.value)
            gives_way &= ~(is_wider & (origin.value < NUMBERS[0] - COMPUTED))
            lanes.value |= taint.lanes & mask
            origin.value = select(gives_way, origin.value, taint.origin)
    with when(lanes.value):
        with when((rule == TaintRule.MIX) | (rule == TaintRule.GROUP)):
            origin.value |= COMPUTED
        with when(rule == TaintRule.GROUP):
            lanes.value = (frame.read(2, U32) & lanes.value != 0).mask() & mask
        a, b = taint_of(frame, first).lanes, taint_of(frame, first + 1).lanes
        with when(rule == TaintRule.SELECT):
            chosen = frame.read(3, BOOL)
            lanes.value &= (a & chosen) | (b & ~chosen) | taint_of(frame, 3).lanes
        with when(rule == TaintRule.AND):
            lanes.value &= (a | frame.read(1, BOOL)) & (b | frame.read(2, BOOL))
        with when(rule == TaintRule.OR):
            lanes.value &= (a | ~frame.read(1, BOOL)) & (b | ~frame.read(2, BOOL))
        # A register has one taint, which would pass from a masked-off element to its neighbour.
        is_masked = (origin.value > FOLLOWED) & (origin.value < NUMBERS[0] - COMPUTED)
        with when(is_masked & (instruction.joins_elements != 0)):
            lanes.value &= a & b
        is_used = (rule == TaintRule.ADDRESS) | (rule == TaintRule.INDICES)
        is_used |= (instruction.mixes_lanes != 0) & (frame.machine.followed_site != 0)
        with when(is_used & (lanes.value != 0)):
            _report_use(frame, lanes.value, origin.value)
            lanes.value = 0
    with when(rule != TaintRule.OWN):
        for result in count(first):
            set_taint(taint_of(frame, result), lanes.value, origin.value, mask)
    jump_to(instruction.handlers[0], frame.warp.address, instruction.address)


def _bytes_of(frame: Frame, region: Struct, lane: Value, element: Value) -> Array:
    start = frame.warp.bases[region.space] + region.taint + frame.machine.offsets[lane]
    return Array(start + element * frame.instruction.element_bytes, U8)


@subroutine(2)
def taint_results(frame: Frame, region_address: Value, mask: Value) -> None:
    """Taint the lanes of a load's results that read tainted bytes."""
    region, instruction = Struct(state.Region, region_address), frame.instruction
    frame.warp.tainted = 1
    for element in count(instruction.results):
        for lane in each_lane(mask.to(U32)):
            shadow, worst = _bytes_of(frame, region, lane, element), Variable(constant(0, U32))
            best = Variable(constant(255, U32))
            for byte in count(instruction.element_bytes):
                worst.value = maximum(worst.value, shadow[byte])
                best.value = minimum(best.value, shadow[byte])
            # One word of a struct's copy may hold a member, and the padding or the member after it.
            is_copy = (instruction.only_copied != 0) | (region.space == state.Space.LOCAL)
            is_copy |= frame.machine.trusted != 0
            is_unwritten = (worst.value == state.NEVER_WRITTEN) & is_copy
            with when((best.value == 0) & (is_unwritten | (worst.value & COMPUTED == 0))):
                worst.value = 0
            with when((frame.machine.followed_site != 0) & (worst.value != FOLLOWED)):
                worst.value = 0
            with when(worst.value == state.NEVER_WRITTEN):
                with when(instruction.tally.origin == 0):
                    offset = frame.machine.offsets[lane] + element * instruction.element_bytes
                    origin = frame.call_host(state.Event.READ_UNWRITTEN, lane, region.start, offset)
                    instruction.tally.origin = origin
                worst.value = instruction.tally.origin
            with when(worst.value):
                set_taint(taint_of(frame, element), lane_bit(lane), worst.value, lane_bit(lane))


@subroutine(4)
def taint_memory(
    frame: Frame, region_address: Value, mask: Value, operand: Value, element: Value
) -> None:
    """Taint the bytes that a store wrote from the tainted lanes of an operand."""
    region, taint = Struct(state.Region, region_address), taint_of(frame, operand)
    lanes = mask.to(U32) & taint.lanes
    # A racing value counts as used once it is in global memory, even if a later store replaces it.
    is_result = (frame.machine.followed_site != 0) & (region.space == state.Space.GLOBAL)
    with when(is_result & (lanes != 0), rarely=True):
        _report_use(frame, lanes, taint.origin)
    for lane in each_lane(lanes):
        region.dirty = 1
        shadow = _bytes_of(frame, region, lane, element)
        fill(shadow.address, taint.origin, frame.instruction.element_bytes)


def _taint_masked(frame: Frame) -> None:
    """Its operands are a load's predicate and one of its results."""
    machine, tally, taint = frame.machine, frame.instruction.tally, taint_of(frame, 1)
    left_out = frame.warp.mask & ~frame.read(0, BOOL)
    is_wanted = (machine.checking != 0) & (machine.followed_site == 0) & (left_out != 0)
    with when(is_wanted & (taint.lanes & frame.warp.mask == 0), rarely=True):
        with when(tally.origin == 0):
            tally.origin = frame.call_host(state.Event.MASKED_OFF, first_lane(left_out))
        frame.warp.tainted = 1
        set_taint(taint, left_out, tally.origin, left_out)


taint_masked = handler("ptx.masked", _taint_masked)


@subroutine(2)
def taint_shuffled(frame: Frame, sources: Value, idle: Value) -> None:
    """Move taint as a shuffle moves values. Lanes in `idle` read an inactive lane: taint them."""
    tally, mask, idle = frame.instruction.tally, frame.warp.mask, idle.to(U32)
    given, lanes = taint_of(frame, 2), Variable(idle)
    origin = Variable(given.origin)
    for lane in each_lane(mask):
        with when(has_lane(given.lanes, Array(sources, U32)[lane])):
            lanes.value |= lane_bit(lane)
    with when(idle):
        with when(tally.origin == 0):
            lane = first_lane(idle)
            tally.origin = frame.call_host(
                state.Event.READ_IDLE_LANE, lane, Array(sources, U32)[lane]
            )
        origin.value = tally.origin
        frame.warp.tainted = 1
    set_taint(taint_of(frame, 0), lanes.value, origin.value, mask)
    set_taint(taint_of(frame, 1), constant(0, U32), origin.value, mask)
