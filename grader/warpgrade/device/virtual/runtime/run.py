"""The state of one run of a kernel, and of one warp that has stopped to call Python."""

import bisect
import ctypes
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from warpgrade.device.virtual.ir.exchanges import exchanges_of
from warpgrade.device.virtual.ir.program import Program
from warpgrade.device.virtual.ir.steps import Constant, Row, Step, is_wide
from warpgrade.device.virtual.machine import addresses, state
from warpgrade.device.virtual.machine.counters import ATOMIC_COUNT_BITS, SECTOR_BYTES
from warpgrade.device.virtual.runtime.log import FindingLog
from warpgrade.device.virtual.runtime.memory import Memory, zeros
from warpgrade.device.virtual.runtime.names import Array, coordinates, kernel_title, source_name
from warpgrade.device.virtual.runtime.order import set_order
from warpgrade.device.virtual.runtime.slots import BlockSlot, Layouts
from warpgrade.findings import Place
from warpgrade.languages import is_trusted, words_for
from warpgrade.model.cards import Card
from warpgrade.model.timeline import Timeline
from warpgrade.protocol.commands import DeviceError, Launch
from warpgrade.protocol.control import Configure
from warpgrade.protocol.order import Exchange, Order

MAX_PRINTED_CHARACTERS = 2**20
"""The limit for each launch. A card's buffer for `printf` is 1 MiB."""
_MAX_TEXT_BYTES = 4096


@dataclass(frozen=True)
class Gpu:
    """The state that lasts from one launch to the next."""

    card: Card
    memory: Memory
    machine: state.Machine
    log: FindingLog
    timeline: Timeline
    devices: int
    layouts: Layouts


class Run:
    def __init__(
        self, gpu: Gpu, program: Program, launch: Launch, settings: Configure, workspace: int = 0
    ) -> None:
        self.card, self.memory = gpu.card, gpu.memory
        self.machine, self.log = gpu.machine, gpu.log
        self.program, self.launch, self.settings = program, launch, settings
        self.title, self.words = kernel_title(launch), words_for(launch.kernel)
        self.grid_workspace = workspace
        self.layout = gpu.layouts.of(program, launch, workspace)
        self.layout.enter(gpu.memory, launch.parameters)
        self.shared_bytes, self.capacity = self.layout.reserved_bytes, self.layout.capacity
        """`capacity` is how many blocks the card could hold at once."""
        self.slot_count = 0
        self.printed: list[str] = []
        self._printed_characters = 0
        self._resumptions: list[tuple[int, int]] = []

    def prepare(self, host: int) -> None:
        """Set the machine up for this run. `host` is the address of the callback into Python."""
        machine, program, layout = self.machine, self.program, self.layout
        ctypes.memset(program.tallies, 0, ctypes.sizeof(program.tallies))
        blocks = layout.block_count
        self._starts, machine.block_starts = layout.block_starts()
        machine.program, machine.regions = program.instructions, self.memory.regions
        machine.host, machine.entry = host, program.entry
        machine.last_block_start = len(self._starts) - 1
        machine.next_block, machine.block_count, machine.grid = 0, blocks, layout.grid
        machine.block_index_rows = layout.block_index_rows
        machine.local_bytes, machine.taint_bytes = layout.local_bytes, layout.taint_bytes
        machine.stack_bytes = program.storage.stack_bytes * state.WARP
        machine.trusted = is_trusted(self.launch.kernel)
        machine.in_step = bool(self.words.program)
        self._shuffled = set_order(machine, self._order(), blocks)
        machine.checking, machine.counting = self.settings.checks, self.settings.counters
        machine.launch, machine.released = machine.launch + 1, 0
        self.order_everything()
        if self.settings.counters:
            self._prepare_counters()

    def _order(self) -> Order | None:
        """CUB's scans count on what cards do in practice, which is to start blocks in order."""
        order, launch = self.settings.order, self.launch
        is_chosen = order and order.kernel in ("", launch.title or launch.kernel)
        return order if is_chosen and not is_trusted(launch.kernel) else None

    def exchanges(self) -> tuple[Exchange, ...]:
        return () if is_trusted(self.launch.kernel) else exchanges_of(self.program)

    def _prepare_counters(self) -> None:
        machine, card = self.machine, self.card
        self._atomic_counts = zeros(8 << ATOMIC_COUNT_BITS)
        machine.atomic_counts = self._atomic_counts.ctypes.data
        machine.hottest_address = machine.shared_touched = machine.block_cycles = 0
        machine.longest_block = machine.busiest_block = machine.flight_cycles = 0
        machine.unhidden_copy_bytes = 0
        machine.timings, machine.exposed[:] = self.program.timings, [0] * len(machine.exposed)
        # Blocks run one at a time here, so each gets only its share of an SM's L1.
        sharers = max(min(self.capacity, machine.block_count + card.sms - 1) // card.sms, 1)
        l1_bytes = max(card.l1_bytes // sharers - self.shared_bytes, card.l1_bytes // 64)
        machine.l1_sectors = l1_bytes // SECTOR_BYTES
        machine.l2_sectors = card.l2_bytes // SECTOR_BYTES
        machine.l1_cycles, machine.l2_cycles = card.l1_cycles, card.l2_cycles
        machine.dram_cycles = card.dram_cycles

    def new_slot(self) -> BlockSlot:
        self.slot_count += 1
        if self.slot_count == 1:
            return self.layout.first_slot(self.machine)
        return BlockSlot(self.machine, self.layout)

    def note_resumed(self, slot: BlockSlot) -> None:
        """Record that a block goes on after other blocks have run."""
        machine, block = self.machine, slot.block
        machine.time += 1
        block.since = machine.time
        block.started_at += self.instructions_run() - slot.left_at
        self._resumptions.append((machine.time, block.index))

    def instructions_run(self) -> int:
        return int(self.machine.granted - self.machine.fuel)

    def order_everything(self) -> None:
        """Order all accesses to global memory so far before all later ones."""
        self.machine.time += 1
        self.machine.floor = self.machine.time

    def block_at(self, time: int) -> int:
        """The number of the block that was running at a time of the machine's logical clock."""
        started = self._starts[: self.machine.next_block]
        turn = max(int(np.searchsorted(started, np.uint64(time), "right")) - 1, 0)
        resumed = bisect.bisect(self._resumptions, (time, math.inf))
        begun = int(started[turn]), self._block_started(turn)
        return max([begun, *self._resumptions[resumed - 1 : resumed]])[1]

    def _block_started(self, turn: int) -> int:
        if self._shuffled is not None:
            return int(self._shuffled[turn])
        return int(self.machine.block_count - 1 - turn) if self.machine.is_reversed else turn

    def thread_name(self, thread: int, block: int) -> str:
        threads, blocks = self.launch.block, self.launch.grid
        if self.words.program:
            return f"{self.words.program} {coordinates(block, blocks)}"
        return f"thread {coordinates(thread, threads)} of block {coordinates(block, blocks)}"

    def place_of(self, step: Step) -> Place | None:
        """A step's source line. Code that is not the student's gets the line of the launch."""
        return step.place or self.launch.origin

    def report(self, kind: str, place: Place | None, message: str, **more: Any) -> None:
        self.log.report(kind, place, message, kernel=self.title, **more)

    @property
    def may_print(self) -> bool:
        return self._printed_characters < MAX_PRINTED_CHARACTERS

    def print(self, text: str) -> None:
        self.printed.append(text[: max(MAX_PRINTED_CHARACTERS - self._printed_characters, 0)])
        self._printed_characters += len(text)


class WarpContext:
    """What Python sees when compiled code calls it: one warp, stopped at one step."""

    def __init__(self, run: Run, warp: int, index: int) -> None:
        self.run, self.index = run, index
        self.warp = state.Warp.from_address(warp)
        self.block = self.warp.block.contents
        self.step = run.program.steps[index]

    @property
    def place(self) -> Place | None:
        return self.run.place_of(self.step)

    def lanes(self) -> list[int]:
        """The numbers of the active lanes."""
        return state.lanes_of(self.warp.mask)

    def thread(self, lane: int) -> str:
        return self.run.thread_name(self.warp.first_thread + lane, self.block.index)

    def row(self, row: Row) -> NDArray[Any]:
        """A writable view of an operand's values."""
        kind = ctypes.c_uint64 if is_wide(row) else ctypes.c_uint32
        address = ctypes.addressof(self.warp) + self.run.program.rows[row]
        lanes = memoryview((kind * state.WARP).from_address(address))
        return np.frombuffer(lanes, np.uint64 if is_wide(row) else np.uint32)

    def rows(self, rows: Sequence[Row]) -> NDArray[Any]:
        return np.array([self.row(row) for row in rows])

    def _taint(self, row: Row) -> state.Taint:
        place = self.run.program.rows[row] // state.ROW_ALIGNMENT * ctypes.sizeof(state.Taint)
        return state.Taint.from_address(self.warp.taints + place)

    def origins(self, row: Row) -> NDArray[np.int64]:
        """For each lane, the number of the origin of its unwritten value, or 0 if it has none."""
        taint = self._taint(row)
        return np.asarray((taint.lanes >> np.arange(state.WARP) & 1) * taint.origin)

    def set_origins(self, row: Row, origins: NDArray[np.int64]) -> None:
        taint = self._taint(row)
        taint.lanes = sum(1 << int(lane) for lane in np.flatnonzero(origins))
        taint.origin = int(origins.max())

    def _read_up_to(self, lane: int, address: int, most: int) -> bytes:
        region = self.run.memory.regions[addresses.slot_of(address)]
        offset = address - region.start
        if not 0 <= offset < region.size:
            self.crash("gave printf or assert a pointer to no memory")
        start = self.warp.bases[region.space] + region.data + lane * region.lane_stride + offset
        return ctypes.string_at(start, min(most, region.size - offset))

    def read_bytes(self, lane: int, address: int, size: int) -> bytes:
        return self._read_up_to(lane, address, size).ljust(size, b"\0")

    def read_text(self, lane: int, address: int) -> str:
        text = self._read_up_to(lane, address, _MAX_TEXT_BYTES).partition(b"\0")[0]
        return text.decode(errors="replace")

    def array_at(self, address: int) -> Array | None:
        """The array that this step meant to access at `address`, which may be out of bounds."""
        run, mark = self.run, self.step.indexing
        itemsize = self.step.access.element_bytes if self.step.access else 1
        if allocation := run.memory.nearest(address):
            arrays = (array for array in run.launch.arrays if array.itemsize)
            given = [a for a in arrays if run.memory.nearest(a.address) is allocation]
            given.sort(
                key=lambda a: (not mark or a.name != mark.name, a.address > address, -a.address)
            )
            if given:
                return Array.given(given[0])
            if allocation.declaration:
                return Array.declared(allocation.declaration, allocation.start, allocation.size)
            name = (mark and mark.name) or allocation.name or "a device array"
            return Array(name, allocation.start, itemsize, (allocation.size // itemsize,))
        variable = run.layout.variables.get(addresses.slot_of(address))
        if variable is None:
            return None
        if declaration := run.program.storage.declarations.get(variable.name):
            return Array.declared(declaration, addresses.start_of(variable.slot), variable.size)
        space = "shared" if variable.space == state.Space.SHARED else "local"
        name = (mark and mark.name) or source_name(variable.name) or f"a {space} array"
        extents = [row.bits for row in (mark.extents if mark else ()) if isinstance(row, Constant)]
        fits = np.prod(extents) * itemsize == variable.size
        shape = extents if fits else [variable.size // itemsize]
        return Array(name, addresses.start_of(variable.slot), itemsize, tuple(shape))

    def element_at(self, address: int) -> str:
        array = self.array_at(address)
        return array.element(address) if array else f"address {address:#x}"

    def crash(self, what: str, code: str = "CUDA_ERROR_LAUNCH_FAILED") -> NoReturn:
        """Fail the launch, as a card does when a thread traps."""
        thread = self.thread(self.lanes()[0])
        message = f"{thread.capitalize()} {what}."
        self.run.report("exception", self.place, message)
        raise DeviceError(code, message)

    def refuse(self, what: str) -> NoReturn:
        """Fail the launch, because it has reached something that is not supported."""
        message = f"The virtual GPU cannot run {what[:200]}."
        self.run.report("unsupported", self.place, message)
        raise DeviceError("CUDA_ERROR_NOT_SUPPORTED", message)
