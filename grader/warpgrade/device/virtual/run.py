"""One launch, from its first block to its last."""

import bisect
import ctypes
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from warpgrade.device.virtual.detectors import barriers, bounds, hang, races
from warpgrade.device.virtual.detectors.fences import Fences
from warpgrade.device.virtual.detectors.log import Log
from warpgrade.device.virtual.detectors.unwritten import Unwritten
from warpgrade.device.virtual.jit.library import library
from warpgrade.device.virtual.machine.blocks import run_blocks
from warpgrade.device.virtual.machine.state import WARP, Event, Instruction, Machine, Space, Status
from warpgrade.device.virtual.memory import Memory, zeros
from warpgrade.device.virtual.names import coordinates, source_name
from warpgrade.device.virtual.profile.traffic import ATOMIC_COUNT_BITS, SECTOR_BYTES
from warpgrade.device.virtual.program.linking import Program
from warpgrade.device.virtual.program.rows import BLOCK_INDEX
from warpgrade.device.virtual.program.steps import Argument, Constant, Step
from warpgrade.device.virtual.residents import Layout, Resident, argument_bits
from warpgrade.device.virtual.scene import Scene
from warpgrade.findings import Place
from warpgrade.model.cards import Card
from warpgrade.protocol.commands import DeviceError, Launch
from warpgrade.protocol.control import Configure

MAX_PRINTED_CHARACTERS = 2**20
"""For each launch, as a card's buffer for `printf` is 1 MiB."""

_FUEL = 20_000_000
"""Instructions between Python's turns: about a tenth of a second."""
_TRACKED_BLOCKS = 2**24
_HOST = ctypes.CFUNCTYPE(ctypes.c_uint64, *[ctypes.c_uint64] * 7)
_RUN_BLOCKS = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_void_p)


@dataclass(frozen=True)
class Chip:
    """What lasts from launch to launch."""

    card: Card
    memory: Memory
    machine: Machine
    log: Log
    unwritten: Unwritten


class Run:
    def __init__(
        self, chip: Chip, program: Program, launch: Launch, settings: Configure, workspace: int = 0
    ) -> None:
        self.card, self.memory, self.machine, self.log = (
            chip.card,
            chip.memory,
            chip.machine,
            chip.log,
        )
        self.program, self.launch, self.settings = program, launch, settings
        self.title = launch.title[:200] or source_name(launch.kernel)[:200] or launch.kernel[:200]
        self.grid_workspace = workspace
        self.shared_bytes = program.storage.bytes_of(Space.SHARED) + launch.shared_bytes
        self.capacity = self.card.sms * self.card.resident_blocks(
            math.prod(launch.block), self.shared_bytes
        )
        self.layout = Layout(self)
        self.fences = Fences(self)
        self.overruns: set[object] = set()
        """The threads and arrays that have been reported for going out of bounds."""
        self.printed: list[str] = []
        self._printed_characters = 0
        self._resumptions: list[tuple[int, int]] = []
        self._failure: BaseException | None = None
        self._handlers: dict[int, Callable[..., int | None]] = {
            Event.PERFORM: lambda scene, *_: scene.step.action(scene),
            Event.BAD_ADDRESS: bounds.bad_address,
            Event.BAD_INDEX: bounds.bad_index,
            Event.CONFLICT: races.conflict,
            Event.READ_UNWRITTEN: chip.unwritten.read,
            Event.READ_IDLE_LANE: chip.unwritten.read_idle_lane,
            Event.USED_UNWRITTEN: chip.unwritten.used,
            Event.OUTSIDE_MASK: barriers.outside_mask,
            Event.STUCK_WARP: barriers.stuck_warp,
            Event.SPLIT_BARRIER: barriers.split_barrier,
            Event.STRONG_ACCESS: self.fences.strong_access,
            Event.FENCE: self.fences.fence,
        }

    def execute(self) -> None:
        host = _HOST(self._on_event)
        self._prepare(ctypes.cast(host, ctypes.c_void_p).value or 0)
        try:
            self._schedule()
        finally:
            self._handlers.clear()  # They hold this run, and its memory, in a cycle.
            bounds.count_repeats(self)

    def _prepare(self, host: int) -> None:
        machine, program, layout = self.machine, self.program, self.layout
        ctypes.memset(program.tallies, 0, ctypes.sizeof(program.tallies))
        blocks = math.prod(self.launch.grid)
        self._starts = zeros(8 * min(blocks, _TRACKED_BLOCKS)).view(np.uint64)
        machine.program, machine.regions = program.instructions, self.memory.regions
        machine.host, machine.entry = host, program.entry
        machine.block_starts, machine.last_block_start = (
            self._starts.ctypes.data,
            len(self._starts) - 1,
        )
        machine.next_block, machine.block_count, machine.grid[:] = 0, blocks, self.launch.grid
        machine.block_index_rows[:] = [program.rows[row] for row in BLOCK_INDEX]
        machine.local_bytes, machine.taint_bytes = layout.local_bytes, layout.taint_bytes
        machine.stack_bytes = program.storage.stack_bytes * WARP
        machine.checking, machine.counting = self.settings.checks, self.settings.counters
        machine.launch, machine.released = machine.launch + 1, 0
        self.order_everything()
        self._watch_written_memory()
        if self.settings.counters:
            self._prepare_counters()

    def _prepare_counters(self) -> None:
        machine, card = self.machine, self.card
        self._atomic_counts = zeros(8 << ATOMIC_COUNT_BITS)
        machine.atomic_counts = self._atomic_counts.ctypes.data
        machine.hottest_address = machine.block_cycles = 0
        machine.longest_block = machine.busiest_block = 0
        # Blocks run here one at a time, so each gets its share of the L1 that they would divide.
        sharers = max(min(self.capacity, machine.block_count + card.sms - 1) // card.sms, 1)
        l1_bytes = max(card.l1_bytes // sharers - self.shared_bytes, card.l1_bytes // 64)
        machine.l1_sectors, machine.l2_sectors = (
            l1_bytes // SECTOR_BYTES,
            card.l2_bytes // SECTOR_BYTES,
        )
        machine.l1_cycles, machine.l2_cycles = card.l1_cycles, card.l2_cycles
        machine.dram_cycles = card.dram_cycles

    def _watch_written_memory(self) -> None:
        """Reads of an allocation that the launch never writes cannot race, and are not checked."""
        machine = self.machine
        machine.watch = machine.launch
        for roots in self.program.written_pointers:
            values = [row.bits for row in roots if isinstance(row, Constant)] + [
                argument_bits(self.launch.parameters, r) for r in roots if isinstance(r, Argument)
            ]
            allocations = list(filter(None, map(self.memory.nearest, values)))
            for allocation in allocations:
                allocation.region.watched = machine.launch
            if not allocations:
                machine.watch = 0

    def _schedule(self) -> None:
        """One place serves the whole grid, unless a block waits for another."""
        machine, watchdog = self.machine, hang.Watchdog(self)
        ready, at_barrier, places = deque([Resident(self, self.layout)]), [], 1
        while ready:
            resident = ready.popleft()
            status = self._resume(resident, watchdog)
            if status == Status.STALLED:
                watchdog.stalled(resident, places)
                ready.append(resident)
            elif status == Status.AT_GRID_BARRIER:
                barriers.check_cooperative(self)
                at_barrier.append(resident)
            if machine.next_block < machine.block_count and places < self.capacity:
                ready.appendleft(Resident(self, self.layout))
                places += 1
            if not ready and at_barrier:
                self.order_everything()
                ready, at_barrier = deque(at_barrier), []

    def _resume(self, resident: Resident, watchdog: hang.Watchdog) -> int:
        machine, block = self.machine, resident.block
        entry = _RUN_BLOCKS(library().address(run_blocks))
        if block.running:
            machine.time += 1
            block.since = machine.time
            block.started_at += self.instructions_run() - resident.left_at
            self._resumptions.append((machine.time, block.index))
        while True:
            fuel = min(_FUEL, self.settings.instruction_budget // 8 + 1)
            machine.granted, machine.fuel = self.instructions_run() + fuel, fuel
            status = int(entry(ctypes.addressof(block)))
            if self._failure:
                raise self._failure
            watchdog.check(resident)
            if status != Status.OUT_OF_FUEL:
                resident.left_at = self.instructions_run()
                return status

    def _on_event(self, event: int, warp: int, instruction: int, *details: int) -> int:
        machine = self.machine
        try:
            if self._failure is None:
                machine.fuel -= hang.PYTHON_CALL_INSTRUCTIONS
                machine.granted -= hang.PYTHON_CALL_INSTRUCTIONS
                scene = Scene(self, warp, Instruction.from_address(instruction).index)
                scene.block.python_calls += 1
                return self._handlers[event](scene, *details) or 0
        except BaseException as error:  # It cannot pass through compiled code.
            self._failure = error
        machine.granted, machine.fuel = self.instructions_run() - 1, -1
        return 0

    def instructions_run(self) -> int:
        return int(self.machine.granted - self.machine.fuel)

    def order_everything(self) -> None:
        """All that has been done to global memory comes before all that will be."""
        self.machine.time += 1
        self.machine.floor = self.machine.time

    def block_at(self, time: int) -> int:
        """The block that was running at a time."""
        started = self._starts[: self.machine.next_block]
        block = max(int(np.searchsorted(started, np.uint64(time), "right")) - 1, 0)
        resumed = bisect.bisect(self._resumptions, (time, math.inf))
        return max([(int(started[block]), block), *self._resumptions[resumed - 1 : resumed]])[1]

    def thread_name(self, thread: int, block: int) -> str:
        launch = self.launch
        return (
            f"thread {coordinates(thread, launch.block)} of block {coordinates(block, launch.grid)}"
        )

    def place_of(self, step: Step) -> Place | None:
        """Code that is not the student's is blamed on the line that launched it."""
        return step.place or self.launch.origin

    def report(self, kind: str, place: Place | None, message: str, **more: Any) -> None:
        self.log.report(kind, place, message, kernel=self.title, **more)

    def refuse(self, what: str, place: Place | None) -> NoReturn:
        message = f"The virtual GPU cannot run {what[:200]}."
        self.report("unsupported", place, message)
        raise DeviceError("CUDA_ERROR_NOT_SUPPORTED", message)

    @property
    def may_print(self) -> bool:
        return self._printed_characters < MAX_PRINTED_CHARACTERS

    def print(self, text: str) -> None:
        self.printed.append(text[: max(MAX_PRINTED_CHARACTERS - self._printed_characters, 0)])
        self._printed_characters += len(text)
