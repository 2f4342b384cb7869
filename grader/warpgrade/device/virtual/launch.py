"""Runs a launch: chooses the kernel's build, schedules its blocks, and calls the detectors."""

import ctypes
import dataclasses
import functools
import threading
from collections import deque
from collections.abc import Callable, Mapping

import numpy as np

from warpgrade.device.virtual.compiler.modules import LoadedModule
from warpgrade.device.virtual.detectors.base import EventHandler
from warpgrade.device.virtual.detectors.hangs import PYTHON_CALL_INSTRUCTIONS, Hangs
from warpgrade.device.virtual.detectors.hooks import Hooks
from warpgrade.device.virtual.ir.program import Program
from warpgrade.device.virtual.ir.steps import Unsupported
from warpgrade.device.virtual.jit.units import library
from warpgrade.device.virtual.machine.scheduling import run_blocks
from warpgrade.device.virtual.machine.state import Event, Instruction, Status
from warpgrade.device.virtual.runtime.run import Gpu, Run, WarpContext
from warpgrade.device.virtual.runtime.slots import BlockSlot
from warpgrade.protocol.commands import DeviceError, Launch
from warpgrade.protocol.control import Configure

_WORKSPACE_BYTES = 64
"""The size of the buffer that a cooperative launch gets for its grid barrier."""
_LONGER_THAN_ANY_CACHE = 2**22
"""In sectors. Advancing a cache's clock by this much evicts everything."""

_FUEL = 20_000_000
"""Instructions to run before returning to Python: about a tenth of a second."""
_OUT_OF_FUEL, _STALLED = Status.OUT_OF_FUEL, Status.STALLED
_AT_GRID_BARRIER = Status.AT_GRID_BARRIER
_HOST = ctypes.CFUNCTYPE(ctypes.c_uint64, *[ctypes.c_uint64] * 7)
_RUN_BLOCKS = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_void_p)
_running = threading.local()
"""Its `scheduler` is the one whose blocks this thread is running."""
_host = _HOST(lambda *details: _running.scheduler._on_event(*details))
_HOST_ADDRESS = ctypes.cast(_host, ctypes.c_void_p).value or 0


@functools.cache
def _entry() -> Callable[[int], int]:
    return _RUN_BLOCKS(library().address(run_blocks))


def _run_action(context: WarpContext, *_: int) -> None:
    assert context.step.action
    context.step.action(context)


def _report_failed_check(context: WarpContext, lane: int, *_: int) -> None:
    assert context.step.action
    context.step.action(context, lane)


class Launcher:
    def __init__(self, gpu: Gpu, hooks: Hooks) -> None:
        self._gpu, self._hooks = gpu, hooks
        self._handlers: dict[Event, EventHandler] = {
            Event.RUN_ACTION: _run_action,
            Event.CHECK_FAILED: _report_failed_check,
        }
        for detector in hooks.detectors:
            handlers = detector.event_handlers()
            assert self._handlers.keys().isdisjoint(handlers), "two detectors answer one event"
            self._handlers.update(handlers)
        self.is_timed = False
        """Whether the program times with events, so that every launch needs a modelled time."""
        self.flush_caches()

    def flush_caches(self) -> None:
        machine = self._gpu.machine
        machine.l1_clock += _LONGER_THAN_ANY_CACHE
        machine.l2_clock = (machine.l2_clock + _LONGER_THAN_ANY_CACHE) % 2**30 or 2**29

    def launch(self, module: LoadedModule, launch: Launch, settings: Configure) -> Run:
        """Run the kernel, and return its last run. A timed launch may need two."""
        memory = self._gpu.memory
        if memory.lookups.get("named") is not launch.arrays:
            memory.lookups["named"] = launch.arrays
            for array in launch.arrays:
                if array.itemsize and (allocation := memory.nearest(array.address)):
                    allocation.name = array.name[:80]
        if settings.counters or not self.is_timed:
            return self._run(module, launch, settings)
        if module.checked is module.plain or settings.plain or not settings.checks:
            return self._run(module, launch, dataclasses.replace(settings, counters=True))
        # The checked build is never timed, so run both builds from the same contents of memory.
        live = self._gpu.memory.live.values()
        before = [(each, each.data.copy(), each.taint.copy()) for each in live]
        checked = self._run(module, launch, settings)
        if self._gpu.log:
            return checked
        for allocation, data, taint in before:
            allocation.write(0, data, taint)
        return self._run(module, launch, dataclasses.replace(settings, counters=True))

    def _run(self, module: LoadedModule, launch: Launch, settings: Configure) -> Run:
        gpu = self._gpu
        checked = settings.checks and not (settings.counters or settings.plain)
        program = self._linked(module, launch, checked)
        workspace = gpu.memory.allocate(_WORKSPACE_BYTES) if launch.cooperative else None
        try:
            if workspace:
                workspace.write(0, np.zeros(_WORKSPACE_BYTES, np.uint8))
            run = Run(gpu, program, launch, settings, workspace.start if workspace else 0)
            with gpu.log.launch():
                _Scheduler(run, self._hooks, self._handlers).execute()
                for review in self._hooks.review:
                    review(run, self._rerun)
        finally:
            if workspace:
                gpu.memory.free(workspace, None)
        return run

    def _rerun(self, run: Run, handlers: Mapping[Event, EventHandler]) -> None:
        """Ignore all events but these, and those that a kernel needs in order to go on."""
        ignored: dict[Event, EventHandler] = dict.fromkeys(Event, lambda *_: None)
        needed = {event: self._handlers[event] for event in (Event.RUN_ACTION, Event.STUCK_WARP)}
        _Scheduler(run, Hooks([Hangs(self._gpu)]), {**ignored, **needed, **handlers}).execute()

    def _linked(self, module: LoadedModule, launch: Launch, checked: bool) -> Program:
        log, kernel = self._gpu.log, module.kernel(launch.kernel)
        try:
            program = module.program(launch.kernel, checked, self._hooks.detectors)
        except Unsupported as error:
            message = f"The virtual GPU cannot run {error}."
            log.report("unsupported", launch.origin, message)
            raise DeviceError("CUDA_ERROR_NOT_SUPPORTED", message) from error
        for check_limits in self._hooks.check_limits:
            check_limits(launch, kernel, program.storage)
        return program


class _Scheduler:
    """Runs the blocks of one `Run`, and passes the events of compiled code to their handlers."""

    def __init__(self, run: Run, hooks: Hooks, handlers: Mapping[Event, EventHandler]) -> None:
        self._run, self._hooks, self._handlers = run, hooks, handlers
        self._failure: BaseException | None = None

    def execute(self) -> None:
        self._run.prepare(_HOST_ADDRESS)
        for before_run in self._hooks.before_run:
            before_run(self._run)
        _running.scheduler = self
        try:
            self._schedule()
        finally:
            _running.scheduler = None
            for after_run in self._hooks.after_run:
                after_run(self._run)

    def _schedule(self) -> None:
        """One slot serves the whole grid. More are made only when a block waits or is held."""
        run, machine = self._run, self._run.machine
        ready, at_barrier = deque([run.new_slot()]), []
        held: list[BlockSlot] = []
        while ready:
            slot = ready.popleft()
            status = self._resume(slot)
            if slot.block.is_held:
                slot.block.is_held = 0
                held.append(slot)
            elif status == _STALLED:
                ready.append(slot)
                if held:  # It may be waiting for one of these, which need no new slot.
                    ready.extendleft(held)
                    held.clear()
                    continue
            elif status == _AT_GRID_BARRIER:
                at_barrier.append(slot)
            if machine.next_block < machine.block_count and run.slot_count < run.capacity:
                ready.appendleft(run.new_slot())
            if not ready and held:
                ready.append(held.pop())
            if not ready and at_barrier:
                run.order_everything()
                ready, at_barrier = deque(at_barrier), []

    def _resume(self, slot: BlockSlot) -> int:
        """Run blocks in a slot until one must wait or none are left, and return the `Status`."""
        run, machine = self._run, self._run.machine
        entry = _entry()
        if slot.block.running:
            run.note_resumed(slot)
        while True:
            fuel = min(_FUEL, run.settings.instruction_budget // 8 + 1)
            machine.granted, machine.fuel = run.instructions_run() + fuel, fuel
            status = int(entry(ctypes.addressof(slot.block)))
            if self._failure:
                raise self._failure
            for on_pause in self._hooks.on_pause:
                on_pause(run, slot, status)
            if status != _OUT_OF_FUEL:
                slot.left_at = run.instructions_run()
                return status

    def _on_event(self, event: Event, warp: int, instruction: int, *details: int) -> int:
        run, machine = self._run, self._run.machine
        try:
            if self._failure is None:
                machine.fuel -= PYTHON_CALL_INSTRUCTIONS
                machine.granted -= PYTHON_CALL_INSTRUCTIONS
                context = WarpContext(run, warp, Instruction.from_address(instruction).index)
                context.block.python_calls += 1
                return self._handlers[event](context, *details) or 0
        except BaseException as error:  # An exception cannot unwind through compiled code.
            self._failure = error
        # With no fuel left, compiled code returns at its next basic block.
        machine.granted, machine.fuel = run.instructions_run() - 1, -1
        return 0
