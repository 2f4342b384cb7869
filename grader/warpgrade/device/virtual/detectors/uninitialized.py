"""Use of memory that was never written, reported once it reaches an output, address or branch.

Such values are followed by their *taint*. A byte of memory has a byte of taint: 0 if it is good,
`NEVER_WRITTEN`, or the number of its *origin*, which is the read that first met the unwritten
memory. A register has a mask of tainted lanes and one origin. A warp pays for this only once it has
loaded something tainted: from then on `propagate` runs before each of its instructions.

C++ may copy a struct that is only partly filled in. So an origin has two numbers: an odd one, and
the even one below it for a struct's garbage that has only been copied, which may reach the output.

The lanes that a masked load of Triton leaves out are followed too. They are zeros on today's cards,
so their use is only advice, and their origins give way to any other.
"""

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from warpgrade.device.virtual.detectors.base import Detector, EventHandler
from warpgrade.device.virtual.detectors.damage import array_keys
from warpgrade.device.virtual.ir.declarations import Declaration
from warpgrade.device.virtual.ir.steps import Row, TaintRule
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
    select,
)
from warpgrade.device.virtual.machine import addresses, state
from warpgrade.device.virtual.machine.frame import Frame, handler, subroutine
from warpgrade.device.virtual.runtime.log import ArrayKeys, Clues
from warpgrade.device.virtual.runtime.memory import MemoryRange
from warpgrade.device.virtual.runtime.names import Array as NamedArray
from warpgrade.device.virtual.runtime.names import kernel_title
from warpgrade.device.virtual.runtime.run import Gpu, WarpContext
from warpgrade.findings import Place, finding_at
from warpgrade.languages import is_in_cpp
from warpgrade.model.timeline import Clock
from warpgrade.protocol.commands import Copy, Download, Fill, Launch, Transfer, Upload

FOLLOWED = state.NEVER_WRITTEN + 2
"""The origin of a racing read's value, which the race detector follows in a run of its own."""
_MASKED_NUMBERS = range(FOLLOWED + 2, 64, 2)
_NUMBERS = range(_MASKED_NUMBERS[-1] + 2, 256, 2)
_AS_INDEX, _AS_OUTPUT = "is used as an index", "ends up in the output"
_COMPUTED = 1
"""The bit that makes an origin's number odd."""


@dataclass(frozen=True)
class _Origin:
    """A read of garbage, with the parts of the message to show if its value is used."""

    kind: str
    place: Place | None
    kernel: str
    what: str
    advice: str
    cause: Place | None = None
    """The line to change, if it is not the read's. `cause_note` says what happens there."""
    cause_note: str = ""
    arrays: ArrayKeys = frozenset()


class Uninitialized(Detector):
    def __init__(self, gpu: Gpu) -> None:
        super().__init__(gpu)
        self._origins: dict[int, _Origin] = {}
        self._numbers: dict[tuple[Place | None, str, str, ArrayKeys], int] = {}

    def event_handlers(self) -> Mapping[state.Event, EventHandler]:
        return {
            state.Event.READ_UNWRITTEN: self._read_unwritten,
            state.Event.READ_IDLE_LANE: self._read_idle_lane,
            state.Event.MASKED_OFF: self._masked_off,
            state.Event.USED_UNWRITTEN: self._used,
        }

    def after_launch(self, launch: Launch, succeeded: bool) -> None:
        """Forget the kernel's origins that an error explains, such as a race or a lost write."""
        if succeeded and (log := self.gpu.log):
            kernel = kernel_title(launch)
            self._origins = {
                number: origin
                for number, origin in self._origins.items()
                if origin.kernel != kernel or not log.explains_unwritten(origin.arrays)
            }

    def on_enqueue(
        self, command: Transfer | Launch, clock: Clock, ranges: Sequence[MemoryRange]
    ) -> None:
        """Downloading unwritten bytes is harmless, but downloading results made of them is not."""
        if not ranges:
            return
        if isinstance(command, Upload | Fill | Copy) and not ranges[-1].offset:
            ranges[-1].allocation.filled = ranges[-1].size, command.origin
        if isinstance(command, Download) and ranges[0].allocation.region.dirty:
            taint = ranges[0].taint
            if taint.max(initial=0) > state.NEVER_WRITTEN and not self.gpu.log.explains_everything:
                computed = self._origins.keys() & np.flatnonzero(np.bincount(taint)).tolist()
                for numbers in (_NUMBERS, _MASKED_NUMBERS):
                    self._report(max(computed & {*numbers}, default=0), _AS_OUTPUT, None)

    def _read_unwritten(
        self, context: WarpContext, lane: int, start: int, offset: int, *_: int
    ) -> int:
        region = context.run.memory.regions[addresses.slot_of(start)]
        offset -= lane * region.lane_stride
        pieces = offset & region.interleaved_bits
        address = start + offset - pieces + pieces // state.WARP
        element, array = context.element_at(address), context.array_at(address)
        what = f"{context.thread(lane).capitalize()} reads {element}, which was never written"
        arrays = array_keys(address, context.step)
        if context.run.words.program and context.step.is_in_library:
            return self._read_by_library(context, element, arrays)
        if array and array.declaration and region.space == state.Space.LOCAL:
            return self._read_unset(context, array.declaration, what, arrays)
        if array and (short := _short_fill(context, array, address)):
            return self._add_origin(context, "uninitialized", what, *short, arrays=arrays)
        advice = (
            "Shared and local arrays start with garbage: write each element that will be read, "
            "at the edges too."
            if start < 2**32
            else context.run.words.fill_first
        )
        number = self._add_origin(context, "uninitialized", what, advice, arrays=arrays)
        return number - _COMPUTED if array and _is_in_struct(context, array, address) else number

    def _read_by_library(self, context: WarpContext, element: str, arrays: ArrayKeys) -> int:
        """One origin for a line, however many of PyTorch's operators it comes down to."""
        advice = (
            "If a kernel is to write it, check that the grid covers the data, with triton.cdiv, "
            "and check the store's offsets and mask. Otherwise make the tensor with torch.zeros."
        )
        what = f"This line reads {element}, which was never written"
        return self._number(
            _Origin("uninitialized", context.place, "", what, advice, arrays=arrays)
        )

    def _read_unset(
        self, context: WarpContext, variable: Declaration, what: str, arrays: ArrayKeys
    ) -> int:
        """The origin for a local variable of C++."""
        name, place = variable.name, context.place
        if variable.kind == "fragment":
            what = f"The fragment {name} is read before it is filled"
            advice = "Call fill_fragment on an accumulator first, and load_matrix_sync on the rest."
        elif variable.shape:
            advice = (
                "A local array starts with garbage: write each element that will be read, or "
                "declare it with = {} to start from zeros."
            )
        else:
            part = "A member of " if variable.kind == "record" else ""
            what = f"{part}{name} is read before it is given a value"
            advice = (
                "A variable in C++ starts with garbage: give it a value where it is declared, "
                "such as 0 for a sum."
            )
            place = _first_use(context) or place
        origin = _Origin(
            "uninitialized", place, context.run.title, what, advice, variable.place,
            f"{name} is declared here with no value", arrays,
        )  # fmt: skip
        number = self._number(origin, name)
        return number - _COMPUTED if variable.kind == "record" else number

    def _read_idle_lane(self, context: WarpContext, lane: int, source: int, *_: int) -> int:
        what = (
            f"{context.thread(lane).capitalize()} shuffles a value from lane {source}, which is "
            "not taking part and gives garbage"
        )
        advice = (
            "Let the whole warp run the shuffle, with a neutral value in the spare lanes, and name "
            "all of them in the mask."
        )
        return self._add_origin(context, "barrier-divergence", what, advice)

    def _masked_off(self, context: WarpContext, lane: int, *_: int) -> int:
        what = "Where its mask is false, this load gives an undefined value"
        advice = (
            "It is usually 0. Pass a value that leaves the result as it is: other=0.0 for a sum or "
            'a product of matrices, other=-float("inf") for a maximum.'
        )
        origin = _Origin("uninitialized", context.place, context.run.title, what, advice)
        return self._number(origin, "other", _MASKED_NUMBERS)

    def _used(self, context: WarpContext, lane: int, number: int, *_: int) -> None:
        is_index = context.step.access or context.step.indexing
        self._report(number, _AS_INDEX if is_index else "decides a branch", context.place)

    def _add_origin(
        self,
        context: WarpContext,
        kind: str,
        what: str,
        advice: str,
        cause: Place | None = None,
        note: str = "",
        arrays: ArrayKeys = frozenset(),
    ) -> int:
        origin = _Origin(kind, context.place, context.run.title, what, advice, cause, note, arrays)
        return self._number(origin)

    def _number(self, origin: _Origin, variable: str = "", numbers: range = _NUMBERS) -> int:
        key = origin.place, origin.kernel, variable, origin.arrays
        number = self._numbers.setdefault(key, numbers[len(self._numbers) % len(numbers)])
        self._origins[number] = origin
        return number

    def _report(self, number: int, use: str, place: Place | None) -> None:
        if origin := self._origins.get(number | _COMPUTED):
            note = origin.cause_note if origin.cause else f"the value {use}"
            other = origin.cause or place
            other = other if other != origin.place else None
            finding = finding_at(
                origin.place,
                origin.kind,
                f"{origin.what}, and the value {use}. {origin.advice}",
                origin.kernel or None,
                other,
                other_note=note if other else "",
                severity="advice" if number in _MASKED_NUMBERS else "error",
            )
            self.gpu.log.add(finding, Clues(origin.arrays, misdirects=use == _AS_INDEX))


def _first_use(context: WarpContext) -> Place | None:
    """The line that first does more with a load's value than to copy it.

    A checked build loads the garbage of a variable in a register where it is declared.
    """
    steps = context.run.program.steps
    held: set[Row] = set(context.step.results)
    moves = {step for step in steps if step.is_copy or step.rule == TaintRule.SELECT}
    while fresh := {r for s in moves if held.intersection(s.arguments) for r in s.results} - held:
        held |= fresh
    uses = (step for step in steps if held.intersection(step.arguments) and step not in moves)
    return next((step.place for step in uses), None)


def _is_in_struct(context: WarpContext, array: NamedArray, address: int) -> bool:
    """Whether unwritten bytes are part of a C++ element whose other bytes were written."""
    if not context.run.program.storage.is_checked_cpp:
        return False
    region = context.run.memory.regions[addresses.slot_of(address)]
    offset = max(address - (address - array.start) % array.itemsize - region.start, 0)
    taint = context.warp.bases[region.space] + region.taint + offset
    return 0 in ctypes.string_at(taint, min(array.itemsize, region.size - offset))


def _short_fill(
    context: WarpContext, array: NamedArray, address: int
) -> tuple[str, Place | None, str] | None:
    """Advice, line and note for an array that a copy or fill covered for count-many bytes."""
    allocation = context.run.memory.nearest(address)
    if not allocation or array.itemsize == 1:
        return None
    size, place = allocation.filled
    if not (place and is_in_cpp(place) and size * array.itemsize == allocation.size):
        return None
    advice = (
        f"Line {place.line} writes only {size:,} of its {allocation.size:,} bytes. cudaMemcpy and "
        "cudaMemset take a size in bytes: multiply the count by sizeof(type)."
    )
    return advice, place, f"{size:,} bytes written here"


# The rest of this file emits compiled code, for instructions to call.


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
        is_kept = (rule != TaintRule.PACK) | (taint.origin & _COMPUTED != 0)
        with when((taint.lanes & mask != 0) & is_kept):
            lanes.value |= taint.lanes & mask
            gives_way = (taint.origin < _NUMBERS[0] - _COMPUTED) & (origin.value != 0)
            origin.value = select(gives_way, origin.value, taint.origin)
    with when(lanes.value):
        with when((rule == TaintRule.MIX) | (rule == TaintRule.GROUP)):
            origin.value |= _COMPUTED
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
            with when((best.value == 0) & (is_unwritten | (worst.value & _COMPUTED == 0))):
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
