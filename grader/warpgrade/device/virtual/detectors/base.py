"""The interface that every detector implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence

from warpgrade.device import ptx
from warpgrade.device.virtual.ir.program import Storage
from warpgrade.device.virtual.ir.steps import Step, TaintRule, is_wide
from warpgrade.device.virtual.jit.flow import when
from warpgrade.device.virtual.jit.types import U32, U64
from warpgrade.device.virtual.jit.values import Value, first_lane
from warpgrade.device.virtual.machine.frame import Frame, handler
from warpgrade.device.virtual.machine.state import Event
from warpgrade.device.virtual.runtime.memory import Allocation, MemoryRange
from warpgrade.device.virtual.runtime.run import Gpu, Run, WarpContext
from warpgrade.device.virtual.runtime.slots import BlockSlot
from warpgrade.findings import Place
from warpgrade.model.timeline import Clock
from warpgrade.protocol.commands import KernelInfo, Launch, Transfer

EventHandler = Callable[..., int | None]
"""Takes a `WarpContext` and the event's four details. Its result goes back to compiled code."""
Rerun = Callable[[Run, Mapping[Event, EventHandler]], None]
"""Runs a kernel's blocks again, in the same order, with these handlers and no detectors."""


class Detector:
    """Finds one kind of fault. Override only the hooks that you need.

    A virtual GPU makes one instance of each detector, and calls each hook in the registry's order.
    A hook reports a fault through the log, and may raise `DeviceError` to fail the command.
    """

    def __init__(self, gpu: Gpu) -> None:
        self.gpu = gpu

    def steps_before(self, step: Step) -> Iterable[Step]:
        """Steps to run just before `step`, asked for when a kernel is linked. See `LaneCheck`."""
        return ()

    def event_handlers(self) -> Mapping[Event, EventHandler]:
        """The calls from compiled code that this detector answers."""
        return {}

    def before_launch(self, launch: Launch) -> None:
        """A launch command has arrived. It may run its kernel twice, to check and to time it."""

    def check_resources(
        self, launch: Launch, kernel: ptx.Function, resources: Callable[[], KernelInfo]
    ) -> None:
        """The kernel is found. `resources` runs the real assembler, once for each module."""

    def check_limits(self, launch: Launch, kernel: ptx.Function, storage: Storage) -> None:
        """The kernel is linked, and nothing is allocated for its blocks yet."""

    def before_run(self, run: Run) -> None:
        """The first block is about to start."""

    def on_pause(self, run: Run, slot: BlockSlot, status: int) -> None:
        """Compiled code has returned to Python with a `Status`."""

    def after_run(self, run: Run) -> None:
        """The run has ended, with or without an error."""

    def review(self, run: Run, rerun: Rerun) -> None:
        """The run has ended without an error. A detector may run it again, to learn more."""

    def after_launch(self, launch: Launch, succeeded: bool) -> None:
        """The launch command has ended, with or without an error."""

    def before_transfer(self, address: int, size: int, place: Place | None) -> None:
        """A copy or a fill is about to use these bytes."""

    def on_enqueue(
        self, command: Transfer | Launch, clock: Clock, ranges: Sequence[MemoryRange]
    ) -> None:
        """Work was put on a stream while checks are on. A launch has no `ranges`."""

    def on_free(self, allocation: Allocation) -> None:
        """The host is freeing an allocation."""


class LaneCheck(Detector, ABC):
    """A detector that tests the arguments of some steps, in compiled code, before they run.

    The test runs only while checks are on, and changes no counter and no modelled time.
    """

    @abstractmethod
    def applies_to(self, step: Step) -> bool:
        """Whether to test this step."""

    @abstractmethod
    def failing_lanes(self, frame: Frame, *arguments: Value) -> Value:
        """Emit the test, and return a mask of the lanes that fail it. Inactive lanes are ignored.

        Each argument of the step comes as a vector of `U32` or `U64`. Read a predicate with
        `frame.read(position, BOOL)` instead.
        """

    @abstractmethod
    def report(self, context: WarpContext, lane: int) -> None:
        """Report the fault. It is called once for each step in a run, for the first failure."""

    def is_own(self, step: Step) -> bool:
        """Whether `step` is one of this detector's tests."""
        return step.handler.name.startswith(self._prefix)

    @property
    def _prefix(self) -> str:
        return f"check.{type(self).__module__}.{type(self).__name__}."

    def steps_before(self, step: Step) -> Iterable[Step]:
        if step.action or not self.applies_to(step):
            return ()
        types = [U64 if is_wide(row) else U32 for row in step.arguments]

        def body(frame: Frame) -> None:
            tally = frame.instruction.tally
            with when((frame.machine.checking != 0) & (tally.reported == 0)):
                arguments = (frame.read(position, kind) for position, kind in enumerate(types))
                failing = self.failing_lanes(frame, *arguments) & frame.warp.mask
                with when(failing, rarely=True):
                    tally.reported = 1
                    frame.call_host(Event.CHECK_FAILED, first_lane(failing))

        def action(context: WarpContext, lane: int) -> None:
            context.step = step
            self.report(context, lane)

        name = self._prefix + ".".join(map(str, types))
        check = Step(handler(name, body), [], step.arguments, step.immediate, TaintRule.OWN)
        check.action, check.place = action, step.place
        return [check]
