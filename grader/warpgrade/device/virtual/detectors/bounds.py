"""Accesses outside an array, to freed memory, or at an address that their size does not divide.

`machine.access.locate` tests every address, whatever the settings, since that keeps a kernel inside
the device's memory. A checked build also has *index marks*, which give the index and extent of each
axis, and `index_handler` tests those.
"""

import functools
import itertools
import struct
from collections import Counter
from collections.abc import Mapping

from warpgrade.device.virtual.detectors.base import Detector, EventHandler
from warpgrade.device.virtual.detectors.ownership import foreign_pointer
from warpgrade.device.virtual.ir.steps import Constant
from warpgrade.device.virtual.jit.flow import when
from warpgrade.device.virtual.jit.types import U32, U64
from warpgrade.device.virtual.jit.units import Unit
from warpgrade.device.virtual.jit.values import constant, first_lane, popcount
from warpgrade.device.virtual.machine import addresses
from warpgrade.device.virtual.machine.frame import Frame, handler
from warpgrade.device.virtual.machine.state import AccessKind, Event, Space
from warpgrade.device.virtual.runtime.memory import Allocation, Memory
from warpgrade.device.virtual.runtime.names import (
    Array,
    cpp_subscript,
    shape_text,
    subscript,
)
from warpgrade.device.virtual.runtime.run import Run, WarpContext
from warpgrade.findings import Place
from warpgrade.languages import is_in_cpp
from warpgrade.protocol.commands import DeviceError, Launch

_OUT_OF_BOUNDS, _MISALIGNED = "out-of-bounds", "misaligned"

_DYNAMIC_SIZE = (
    "The launch gives the size of dynamic shared memory in bytes, not elements: raise it, or check "
    "the index."
)
_ITEM_SIZES = (2, 4, 8, 12, 16)
_NULL_BYTES = 2**21
"""No variable lies below this address."""
_REACH = 2**33
"""How far from its pointer an access can be, with an index of 32 bits and small elements."""


class Bounds(Detector):
    def event_handlers(self) -> Mapping[Event, EventHandler]:
        return {Event.BAD_ADDRESS: self._bad_address, Event.BAD_INDEX: self._bad_index}

    def before_run(self, run: Run) -> None:
        self._reported: set[object] = set()

    def after_run(self, run: Run) -> None:
        """Count the repeats. Compiled code calls Python only for an instruction's first fault."""
        if not run.log:
            return
        faults: Counter[tuple[Place | None, str, bool]] = Counter()
        for step, tally in zip(run.program.steps, run.program.tallies, strict=True):
            name = step.indexing.name if step.indexing else ""
            faults[run.place_of(step), name, step.access is None] += tally.faults
        for (place, *_), count in reversed((+faults).most_common()):
            for kind in (_OUT_OF_BOUNDS, _MISALIGNED):
                run.log.set_count(kind, place, count)

    def before_transfer(self, address: int, size: int, place: Place | None) -> None:
        memory = self.gpu.memory
        allocation = memory.nearest(address)
        if allocation is None:
            made = None
            message = _use_after_free(memory, address, "This copy uses") or (
                f"This copy uses address {address:#x}, which is in no device array."
            )
        elif size >= 0 and 0 <= address - allocation.start <= allocation.size - size:
            return
        else:
            made = allocation.origin if is_in_cpp(allocation.origin) else None
            is_count = made and any(size == allocation.size * each for each in _ITEM_SIZES)
            message = (
                f"This copy takes {size:,} bytes from byte {address - allocation.start:,} of "
                f"{allocation.host_name or allocation.name or 'a device array'}, which has "
                f"{allocation.size:,}. "
                + (_takes_bytes(allocation) if is_count else "Check its size, which is in bytes.")
            )
        note = f"{allocation.size:,} bytes allocated here" if allocation and made else ""
        self.gpu.log.report(_OUT_OF_BOUNDS, place, message, made, other_note=note)
        raise DeviceError("CUDA_ERROR_INVALID_VALUE", message)

    def _bad_index(self, context: WarpContext, lane: int, *_: int) -> None:
        values = [int(context.row(row).view("i8")[lane]) for row in context.step.arguments]
        shape = values[1::2]
        index, is_cpp = values[::2], context.run.program.storage.is_checked_cpp
        if not is_cpp:  # Numba has already added the extent to a negative index.
            index = [i - n if i < 0 else i for i, n in zip(index, shape, strict=True)]
        axis = next(axis for axis, i in enumerate(index) if not 0 <= i < shape[axis])
        name = (context.step.indexing and context.step.indexing.name) or "array"
        if not self._is_first_report(context, lane, name):
            return
        thread = context.thread(lane)
        element, limit = subscript(name, index), f"{name}.shape[{axis}]"
        extent = f"has {shape_text(shape)}"
        where = f": index {index[axis]:,} is outside axis {axis}" if len(shape) > 1 else ""
        if is_cpp:
            element, limit = cpp_subscript(name, index), f"{shape[axis]:,}"
            if where:
                extent = f"is declared as {cpp_subscript(name, shape)}"
                where = f": index {index[axis]:,} is outside its [{shape[axis]}]"
        context.run.report(
            _OUT_OF_BOUNDS,
            context.place,
            f"{thread.capitalize()} uses {element}, but {name} {extent}{where}. "
            + (_DYNAMIC_SIZE if _is_dynamic(context) else _advice(context, index[axis], limit)),
            note=f"{element} by {thread}",
        )

    def _bad_address(self, context: WarpContext, lane: int, address: int, *_: int) -> None:
        run, access, slot = context.run, context.step.access, addresses.slot_of(address)
        assert access
        region, array = run.memory.regions[slot], context.array_at(address)
        thread = context.thread(lane)
        action = f"{thread.capitalize()} {'reads' if access.kind < AccessKind.ATOMIC else 'writes'}"
        offset, made, made_note = address - region.start, None, ""
        if slot == addresses.STACK_SLOT and not access.counted:
            context.crash("ran out of stack: its recursion goes too deep, or never stops")
        if array is None:
            message = (
                _use_after_free(run.memory, address, action)
                or _host_pointer(run.launch, address, action)
                or (
                    f"{action} address {address:#x}, which is in no device array. Check that each "
                    "pointer is a device array, and that the launch's arguments match the kernel's "
                    "parameters."
                )
            )
        elif foreign := foreign_pointer(run.memory, run.launch, address, action):
            message = foreign
        elif 0 <= offset <= region.size - access.width and offset % access.width:
            _report_misaligned(context, action, address)
            return
        elif 0 <= offset <= region.size - access.width and region.space == Space.CONSTANT:
            message = f"{action} {array.element(address)}, but constant memory cannot be written."
        elif slot == addresses.DYNAMIC_SHARED_SLOT:
            element = array.element(address)
            message = f"{action} {element}, beyond its {region.size:,} bytes. {_DYNAMIC_SIZE}"
        elif any(n > 1 and not step for n, step in zip(array.shape, array.strides, strict=False)):
            message = _beyond_expanded(array, address, action)
        else:
            if offset >= 0:  # A vector may begin inside the array and end outside it.
                address = max(_start_of_vector(context, address), region.start + region.size)
            holder = "that" if " " in array.name else array.name
            elements = (region.start + region.size - array.start) // array.itemsize
            advice = _advice(context, (address - array.start) // array.itemsize, f"{elements:,}")
            if array.declaration and len(array.shape) > 1:
                advice = "Check each index against its own extent."
            if (allocation := run.memory.nearest(address)) and is_in_cpp(allocation.origin):
                made, made_note = allocation.origin, f"{allocation.size:,} bytes allocated here"
                if offset >= 0 and _was_given_a_count(allocation, array, run.launch):
                    advice = _takes_bytes(allocation)
            message = f"{action} {array.element(address)}, but {holder} {array.extent}. {advice}"
        if self._is_first_report(context, lane, array.name if array else ""):
            note = f"{context.element_at(address)} by {thread}"
            run.report(
                _OUT_OF_BOUNDS, context.place, message, other=made, note=note, other_note=made_note
            )

    def _is_first_report(self, context: WarpContext, lane: int, array: str) -> bool:
        """Report each thread and array once: one missing guard can overrun on many lines."""
        keys = {(context.block.index, context.warp.first_thread + lane), array}
        fresh = self._reported.isdisjoint(keys)
        self._reported.update(keys)
        return fresh


def _start_of_vector(context: WarpContext, address: int) -> int:
    """A checked build may take a vector's or a struct's members one by one, and the last first."""
    program, step = context.run.program, context.step
    span = next(span for span in program.spans.values() if context.index in span)
    members = (
        other.immediate
        for other in program.steps[span.start : span.stop]
        if other.access and (other.place, other.arguments[0]) == (step.place, step.arguments[0])
        if step.access and other.access.kind == step.access.kind
    )
    offsets, first = set(members), step.immediate
    while step.access and first - step.access.width in offsets:
        first -= step.access.width
    return address - step.immediate + first


def _beyond_expanded(array: Array, address: int, action: str) -> str:
    strides = tuple(stride // array.itemsize for stride in array.strides)
    where = f"{array.name} + {(address - array.start) // array.itemsize:,}".replace("+ -", "- ")
    return (
        f"{action} {where}, which is outside its memory. That is a view of shape {array.shape} "
        f"with strides {strides}: it repeats its elements, as a broadcast or the gradient of a sum "
        "does. Multiply each index by its stride, or pass a contiguous copy."
    )


def _advice(context: WarpContext, index: int, limit: str) -> str:
    words = context.run.words
    return words.guard_below if index < 0 else words.guard.format(limit=limit)


def _was_given_a_count(allocation: Allocation, array: Array, launch: Launch) -> bool:
    """Whether the bytes make no whole elements, or equal a size that the kernel is told."""
    words = launch.parameters[: min(len(launch.parameters) // 4 * 4, 256)]
    numbers = [number for (number,) in struct.iter_unpack("<i", words)]
    counts = {*numbers, *(a * b for a, b in itertools.combinations_with_replacement(numbers, 2))}
    return array.itemsize > 1 and (
        allocation.size in counts or allocation.size % array.itemsize > 0
    )


def _takes_bytes(allocation: Allocation) -> str:
    return (
        f"cudaMalloc takes a size in bytes, and {allocation.size:,} looks like a count of "
        "elements: multiply it by sizeof(type)."
    )


def _host_pointer(launch: Launch, address: int, action: str) -> str | None:
    """The message for an access through a parameter that is no device pointer, if it is one."""
    strays = [array for array in launch.arrays if not array.itemsize and is_in_cpp(launch.origin)]
    nearest = min(strays, key=lambda array: abs(address - array.address), default=None)
    if not nearest or abs(address - nearest.address) > (_REACH if nearest.address else _NULL_BYTES):
        return None
    name = nearest.name[:80]
    if not nearest.address:
        return (
            f"{action} through {name}, which is a null pointer. Allocate it with cudaMalloc "
            "before the launch."
        )
    return (
        f"{action} through {name}, but {name} points to host memory, which a kernel cannot use. "
        "Pass a pointer that comes from cudaMalloc, and move the data with cudaMemcpy."
    )


def _is_dynamic(context: WarpContext) -> bool:
    """Whether an index mark guards a shared array whose size the launch gave."""
    mark, steps = context.step.indexing, context.run.program.steps[context.index :]
    access = next((step.access for step in steps if step.access and step.indexing is mark), None)
    sized_late = mark is not None and not all(isinstance(row, Constant) for row in mark.extents)
    in_shared = access is not None and access.space == "shared"
    return sized_late and in_shared and bool(context.run.program.storage.dynamic_name)


def _use_after_free(memory: Memory, address: int, action: str) -> str | None:
    """The message for an address in freed memory, or None for any other address."""
    if (slot := addresses.slot_of(address)) not in memory.freed:
        return None
    name, place = memory.freed[slot]
    where = f" at line {place.line}" if place else ""
    advice = (
        "Call cudaFree only after its last use."
        if is_in_cpp(place)
        else "A pointer does not keep an array alive: hold on to the array itself for as long as "
        "it is used."
    )
    return f"{action} {name or 'a device array'} after it was freed{where}. {advice}"


def _report_misaligned(context: WarpContext, action: str, address: int) -> None:
    assert context.step.access
    width = context.step.access.width
    context.run.report(
        _MISALIGNED,
        context.place,
        f"{action} {width} bytes at once from {context.element_at(address)}, whose address is "
        f"{address % width} past a multiple of {width}. Use wide accesses only from addresses that "
        f"are multiples of {width}, and take the elements before and after one at a time.",
        note=f"{width} bytes at {context.element_at(address)}",
    )


@functools.cache
def index_handler(axes: int) -> Unit:
    """The handler of an index mark. Its operands are the index and extent of each axis."""

    def body(frame: Frame) -> None:
        outside = constant(0, U32)
        for axis in range(axes):
            outside |= (frame.read(2 * axis, U64) >= frame.read(2 * axis + 1, U64)).mask()
        outside &= frame.warp.mask
        with when(outside, rarely=True):
            tally = frame.instruction.tally
            with when(tally.faults == 0):
                frame.call_host(Event.BAD_INDEX, first_lane(outside))
            tally.faults += popcount(outside)

    return handler(f"ptx.index.{axes}", body)
