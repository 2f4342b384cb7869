"""Accesses that stay inside an allocation, but leave the view that their pointer came from.

Only a launch that says which parameter points to which view is checked.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from warpgrade.device.virtual.detectors.base import LaneCheck
from warpgrade.device.virtual.ir.roots import address_roots
from warpgrade.device.virtual.ir.steps import Argument, Step, is_wide
from warpgrade.device.virtual.jit.flow import when
from warpgrade.device.virtual.jit.memory import Array as Words
from warpgrade.device.virtual.jit.memory import Variable, gather
from warpgrade.device.virtual.jit.types import U8, U32, U64
from warpgrade.device.virtual.jit.values import Value, constant, select
from warpgrade.device.virtual.machine.frame import Frame
from warpgrade.device.virtual.machine.state import SLACK_BYTES, AccessKind
from warpgrade.device.virtual.runtime.memory import Bytes
from warpgrade.device.virtual.runtime.names import Array
from warpgrade.device.virtual.runtime.run import Gpu, Run, WarpContext
from warpgrade.protocol.commands import ArrayName, Launch

_MAX_AXES = 8


class Views(LaneCheck):
    def __init__(self, gpu: Gpu) -> None:
        super().__init__(gpu)
        self._has_views = False
        self._checked: dict[int, tuple[ArrayName, Bytes, NDArray[np.uint64]]] = {}
        """By a check's index: the view, its bytes, and the words that `Tally.view` points to."""

    def before_launch(self, launch: Launch) -> None:
        self._has_views = any(array.parameter is not None for array in launch.arrays)

    def applies_to(self, step: Step) -> bool:
        is_global = step.access is not None and step.access.space == "global"
        return self._has_views and is_global and is_wide(step.arguments[0])

    def before_run(self, run: Run) -> None:
        self._checked = {}
        partial = dict(_partial_views(run)) if self._has_views and run.settings.checks else {}
        if not partial:
            return
        arrays = {it.parameter: it for it in run.launch.arrays if it.parameter is not None}
        roots = address_roots(run.program.blocks)
        for index, check in enumerate(run.program.steps):
            if not self.is_own(check):
                continue
            step = next(it for it in run.program.steps[index:] if it.access)
            pointers = [it.offset for it in roots[step] if isinstance(it, Argument)]
            sources = [arrays[offset] for offset in pointers if offset in arrays]
            if step.access and len(sources) == 1 and (held := partial.get(sources[0])) is not None:
                words = (sources[0].address, held.size - SLACK_BYTES, held.ctypes.data)
                packed = np.array((*words, step.access.width), np.uint64)
                self._checked[index] = sources[0], held, packed
                run.program.tallies[index].view = packed.ctypes.data

    def failing_lanes(self, frame: Frame, *arguments: Value) -> Value:
        outside = Variable(constant(0, U32))
        with when(frame.instruction.tally.view, rarely=True):
            start, size, held, width = (
                Words(frame.instruction.tally.view, U64)[i] for i in range(4)
            )
            first = arguments[0] + frame.instruction.immediate.to(U64) - start
            for offsets in (first, first + (width - 1)):
                # The byte after the view's last is never held.
                within = select(offsets < size, offsets, size).to(U32)
                outside.value |= (gather(held, within, U8) == 0).mask()
        lanes: Value = outside.value
        return lanes

    def report(self, context: WarpContext, lane: int) -> None:
        (view, held, _), step = self._checked[context.index], context.step
        assert step.access
        first = int(context.row(step.arguments[0])[lane]) + step.immediate - view.address
        offsets = range(first, first + step.access.width)
        offset = next(it for it in offsets if not (0 <= it < held.size and held[it]))
        array, thread = Array.given(view), context.thread(lane)
        strides = tuple(stride // view.itemsize for stride in view.strides)
        action = "reads" if step.access.kind < AccessKind.ATOMIC else "writes"
        where = f"{array.name} + {offset // view.itemsize:,}".replace("+ -", "- ")
        message = (
            f"{thread.capitalize()} {action} {where}, which is no element of {array.name}. That is "
            f"a view of shape {array.shape} with strides {strides}, and this memory belongs to the "
            "tensor that it was taken from. Multiply each index by its stride, and mask each with "
            "its own extent."
        )
        context.run.report("out-of-bounds", context.place, message, note=f"{where} by {thread}")


def _partial_views(run: Run) -> Iterator[tuple[ArrayName, Bytes]]:
    """The views that leave some of their allocation out, each with a 1 for every byte it holds."""
    for view in run.launch.arrays:
        allocation = run.memory.nearest(view.address)
        if view.parameter is None or not allocation or len(view.shape) != len(view.strides):
            continue
        axes = sorted((step, n) for n, step in zip(view.shape, view.strides, strict=True) if n != 1)
        if len(axes) > _MAX_AXES or min((view.itemsize, *view.shape)) < 1:
            continue
        axes = [(step, n) for step, n in axes if step > 0]
        span = view.itemsize + sum(step * (n - 1) for step, n in axes)
        count = view.itemsize * math.prod(n for _, n in axes)
        # A runner could claim anything, so the work is held to the size of the allocation.
        if count < allocation.size and span <= allocation.size:
            held = np.zeros(span + SLACK_BYTES, np.uint8)
            steps, extents = zip(*axes[::-1], (1, view.itemsize), strict=True)
            np.lib.stride_tricks.as_strided(held, extents, steps)[...] = 1
            yield view, held
