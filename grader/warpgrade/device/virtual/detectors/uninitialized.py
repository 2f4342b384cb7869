"""Use of memory that was never written, reported once it reaches an output, address or branch.

`taint` follows such values, and calls this detector where one begins and where it is used.
"""

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from warpgrade.device.virtual.detectors.base import Detector, EventHandler
from warpgrade.device.virtual.detectors.damage import array_keys
from warpgrade.device.virtual.detectors.taint import COMPUTED, MASKED_NUMBERS, NUMBERS
from warpgrade.device.virtual.ir.declarations import Declaration
from warpgrade.device.virtual.ir.routines import only_computes
from warpgrade.device.virtual.ir.steps import Row, TaintRule
from warpgrade.device.virtual.machine import addresses, state
from warpgrade.device.virtual.runtime.log import ArrayKeys, Clues
from warpgrade.device.virtual.runtime.memory import MemoryRange
from warpgrade.device.virtual.runtime.names import Array as NamedArray
from warpgrade.device.virtual.runtime.names import kernel_title
from warpgrade.device.virtual.runtime.run import Gpu, WarpContext
from warpgrade.findings import Place, finding_at
from warpgrade.languages import is_in_cpp
from warpgrade.model.timeline import Clock
from warpgrade.protocol.commands import Copy, Download, Fill, Launch, Transfer, Upload

_AS_INDEX, _AS_OUTPUT = "is used as an index", "ends up in the output"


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
        self._first_uses: dict[_Origin, tuple[str, Place | None]] = {}
        """A masked load gets one piece of advice, however many uses its value has."""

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
                for numbers in (NUMBERS, MASKED_NUMBERS):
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
        return number - COMPUTED if array and _is_in_struct(context, array, address) else number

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
        return number - COMPUTED if variable.kind == "record" else number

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
        return self._number(origin, "other", MASKED_NUMBERS)

    def _used(self, context: WarpContext, lane: int, number: int, *_: int) -> None:
        if context.run.words.program and only_computes(context.run.program, context.step):
            return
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

    def _number(self, origin: _Origin, variable: str = "", numbers: range = NUMBERS) -> int:
        key = origin.place, origin.kernel, variable, origin.arrays
        number = self._numbers.setdefault(key, numbers[len(self._numbers) % len(numbers)])
        self._origins[number] = origin
        return number

    def _report(self, number: int, use: str, place: Place | None) -> None:
        if origin := self._origins.get(number | COMPUTED):
            if number in MASKED_NUMBERS:
                use, place = self._first_uses.setdefault(origin, (use, place))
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
                severity="advice" if number in MASKED_NUMBERS else "error",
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
