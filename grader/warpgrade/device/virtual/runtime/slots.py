"""Block slots: the warps, registers and shared memory in which a launch's blocks run."""

import ctypes
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warpgrade.device.ptx.syntax import Register, aligned
from warpgrade.device.virtual.ir.program import Program, VariableSlot
from warpgrade.device.virtual.ir.steps import BLOCK_INDEX, Argument, Constant, Row, Special, is_wide
from warpgrade.device.virtual.machine import addresses
from warpgrade.device.virtual.machine.copy_queues import queue_offset
from warpgrade.device.virtual.machine.state import (
    ALL_LANES,
    CELL_BYTES,
    ROW_ALIGNMENT,
    SLACK_BYTES,
    WARP,
    Block,
    Machine,
    Region,
    Space,
    Taint,
    Warp,
)
from warpgrade.device.virtual.runtime.memory import Memory, zeros
from warpgrade.model.cards import Card
from warpgrade.protocol.commands import Launch

_LANES = np.arange(WARP, dtype=np.uint64)
_LANE_CLOCK_BYTES = 8 * WARP * WARP
_MAX_KEPT_SLOT_BYTES = 2**21
_MAX_KEPT_LAYOUT_BYTES = 2**21
_MAX_KEPT_LAYOUTS = 32
_MAX_KEPT_BLOCKS = 2**12
_TRACKED_BLOCKS = 2**24


def argument_bits(parameters: bytes, argument: Argument) -> int:
    start = max(argument.offset, 0)
    raw = parameters[start : start + argument.size]
    value = int.from_bytes(raw, "little", signed=argument.signed)
    return value % (1 << (64 if argument.wide else 32))


class BlockLayout:
    """The memory layout and initial rows that all block slots of a launch share.

    It serves any launch of the same program and shape, once `enter` has been called for it.
    """

    def __init__(self, card: Card, program: Program, launch: Launch, workspace: int) -> None:
        self._card, self._program, self._launch = card, program, launch
        self._workspace, storage = workspace, program.storage
        self.warp_bytes = program.warp_bytes
        self.threads = math.prod(launch.block)
        self.warp_count = -(-self.threads // WARP)
        self.block_count = math.prod(launch.grid)
        self.reserved_bytes = storage.bytes_of(Space.SHARED) + launch.shared_bytes
        """The shared memory that a card would reserve for a block."""
        self.capacity = card.sms * card.resident_blocks(self.threads, self.reserved_bytes)
        self.block_index_rows = (ctypes.c_uint32 * 3)(*(program.rows[it] for it in BLOCK_INDEX))
        self.grid = (ctypes.c_uint32 * 3)(*launch.grid)
        dynamic = VariableSlot(
            storage.dynamic_name, addresses.DYNAMIC_SHARED_SLOT, Space.SHARED, launch.shared_bytes
        )
        stack = VariableSlot("", addresses.STACK_SLOT, Space.LOCAL, storage.stack_bytes)
        shared, local = [dynamic, *storage.of(Space.SHARED)], [stack, *storage.of(Space.LOCAL)]
        self.variables = {variable.slot: variable for variable in (*shared, *local)}
        self._regions: dict[int, Region] = {}
        self.copy_bytes = queue_offset(self.warp_count) if program.has_copies else 0
        self.grain = 0 if program.narrow_shared else 2
        self.shared_bytes = self._map(shared, copies=1)
        self.local_bytes = self._map(local, copies=WARP)
        self.taint_bytes = (program.warp_bytes // ROW_ALIGNMENT + 1) * ctypes.sizeof(Taint)
        self._given = launch.parameters
        self._parameters = zeros(2 * len(self._given) + SLACK_BYTES)
        self._map_parameters()
        self._fix_rows()
        self._arguments = [
            (row, slice(max(row.offset, 0), max(row.offset, 0) + row.size), self._lanes(row))
            for row in program.rows
            if isinstance(row, Argument)
        ]
        self._first_slot: BlockSlot | None = None
        self._starts: tuple[NDArray[np.uint64], int] | None = None

    def enter(self, memory: Memory, parameters: bytes) -> None:
        """Take a launch's arguments, and put the kernel's own memory in the table of regions."""
        memory.map_near(self._regions)
        if parameters != (before := self._given):
            self._given = self._parameters.data[: len(parameters)] = parameters
            for row, place, lanes in self._arguments:
                if parameters[place] != before[place]:
                    lanes.fill(argument_bits(parameters, row))

    def taint_parameters(self, offsets: list[int], origin: int) -> None:
        """For a kernel that reads its parameters through a pointer."""
        size = len(self._given)
        taint = self._parameters[size : 2 * size]
        taint[:] = 0
        taint[[offset for offset in offsets if offset < size]] = origin

    def block_starts(self) -> tuple[NDArray[np.uint64], int]:
        """Zeros for the time at which each block starts, and their address."""
        if self._starts:
            self._starts[0].fill(0)
            return self._starts
        times = zeros(8 * min(self.block_count, _TRACKED_BLOCKS)).view(np.uint64)
        starts = times, times.ctypes.data
        self._starts = starts if self.block_count <= _MAX_KEPT_BLOCKS else None
        return starts

    def first_slot(self, machine: Machine) -> "BlockSlot":
        """As good as a new one. It is kept, since most launches need no other."""
        if self._first_slot:
            self._first_slot.reset(self)
            return self._first_slot
        slot = BlockSlot(machine, self)
        self._first_slot = slot if slot.keep_blank() else None
        return slot

    def _map(self, variables: list[VariableSlot], copies: int) -> int:
        """Lay variables out in one buffer, and return the size of their data.

        The buffer holds the data, then as many bytes of taint, then the race cells.
        """
        sizes = [aligned(variable.size * copies, ROW_ALIGNMENT) for variable in variables]
        total, offset = sum(sizes), 0
        for variable, size in zip(variables, sizes, strict=True):
            self._regions[variable.slot] = Region(
                start=addresses.start_of(variable.slot),
                size=variable.size,
                data=offset,
                taint=total + offset,
                cells=2 * total + (offset >> self.grain) * CELL_BYTES,
                space=variable.space,
                lane_stride=variable.piece_bytes or (variable.size if copies > 1 else 0),
                interleaved_bits=-variable.piece_bytes % 2**32,
                dirty=1,
                grain=self.grain,
            )
            offset += size
        return total

    def _map_parameters(self) -> None:
        given = self._given
        self._parameters[: len(given)] = np.frombuffer(given, np.uint8)
        self._regions[addresses.PARAMETER_SLOT] = Region(
            start=addresses.start_of(addresses.PARAMETER_SLOT),
            size=len(given),
            data=self._parameters.ctypes.data,
            taint=self._parameters.ctypes.data + len(given),
            space=Space.CONSTANT,
        )

    def _fix_rows(self) -> None:
        self.registers = np.zeros((self.warp_count, self.warp_bytes), np.uint8)
        """Each warp's initial memory, with its constants, arguments and special registers."""
        for row in self._program.rows:
            if not isinstance(row, Register):
                self._lanes(row)[:] = self._value(row)

    def _lanes(self, row: Row) -> NDArray[Any]:
        kind, offset = np.dtype(np.uint64 if is_wide(row) else np.uint32), self._program.rows[row]
        return self.registers[:, offset : offset + WARP * kind.itemsize].view(kind)

    def _value(self, row: Row) -> int | NDArray[np.uint64]:
        if isinstance(row, Constant):
            return row.bits
        if isinstance(row, Argument):
            return argument_bits(self._launch.parameters, row)
        assert isinstance(row, Special)
        return self._special(*row.name[1:].partition(".")[::2])

    def _special(self, name: str, axis: str) -> int | NDArray[np.uint64]:
        launch = self._launch
        threads = np.arange(self.warp_count * WARP, dtype=np.uint64).reshape(-1, WARP)
        if axis:
            which = "xyz".index(axis)
            if name == "tid":
                return threads // math.prod(launch.block[:which]) % launch.block[which]
            return {"ntid": launch.block[which], "nctaid": launch.grid[which], "ctaid": 0}[name]
        own = np.uint64(1) << _LANES
        values: dict[str, int | NDArray[np.uint64]] = {
            "laneid": _LANES,
            "warpid": threads // WARP,
            "nwarpid": self._card.threads_per_sm // WARP,
            "nsmid": self._card.sms,
            "envreg1": self._workspace >> 32,
            "envreg2": self._workspace % 2**32,
            "dynamic_smem_size": launch.shared_bytes,
            "total_smem_size": self._program.storage.bytes_of(Space.SHARED) + launch.shared_bytes,
            "lanemask_eq": own,
            "lanemask_lt": own - 1,
            "lanemask_le": 2 * own - 1,
            "lanemask_gt": ALL_LANES - (2 * own - 1),
            "lanemask_ge": ALL_LANES - (own - 1),
        }
        return values[name]


class BlockSlot:
    """The memory in which one block runs. The next block reuses it."""

    def __init__(self, machine: Machine, layout: BlockLayout) -> None:
        count, warp_bytes = layout.warp_count, layout.warp_bytes
        cells = (layout.shared_bytes >> layout.grain) * CELL_BYTES
        local_bytes = 2 * layout.local_bytes + SLACK_BYTES
        own_bytes = aligned(_LANE_CLOCK_BYTES + layout.taint_bytes + local_bytes, ROW_ALIGNMENT)
        self.left_at = 0
        """The instruction count when its block was last suspended."""
        self.registers = zeros(count * warp_bytes)
        self.registers[:] = layout.registers.ravel()
        self._shared = zeros(2 * layout.shared_bytes + cells + SLACK_BYTES)
        self._own = zeros(count * own_bytes)
        self._zeroed = [self._shared, self._own]
        self.block = Block(
            machine=ctypes.pointer(machine),
            warps=self.registers.ctypes.data,
            warp_bytes=warp_bytes,
            warp_count=count,
            shared=self._shared.ctypes.data,
            shared_bytes=layout.shared_bytes,
        )
        if layout.copy_bytes:
            self._copies = zeros(layout.copy_bytes)
            self._zeroed.append(self._copies)
            self.block.copies = self._copies.ctypes.data
        self.warps = [Warp.from_address(self.block.warps + i * warp_bytes) for i in range(count)]
        for index, warp in enumerate(self.warps):
            warp.machine, warp.block = self.block.machine, ctypes.pointer(self.block)
            warp.first_thread = index * WARP
            warp.lanes = 2 ** min(layout.threads - index * WARP, WARP) - 1
            warp.lane_clocks = self._own.ctypes.data + index * own_bytes
            warp.taints = warp.lane_clocks + _LANE_CLOCK_BYTES
            warp.bases[Space.SHARED] = self.block.shared
            warp.bases[Space.LOCAL] = warp.taints + layout.taint_bytes
        self._by_warp = self.registers.reshape(count, warp_bytes)

    def keep_blank(self) -> bool:
        """Note its unused state for `reset`, unless it is so large that a new one costs less."""
        if sum(each.size for each in (self.registers, *self._zeroed)) > _MAX_KEPT_SLOT_BYTES:
            return False
        self._headers = self._by_warp[:, : ctypes.sizeof(Warp)]
        self._blank_headers, self._blank_block = self._headers.copy(), bytes(self.block)
        self._block_bytes = memoryview(self.block).cast("B")
        return True

    def reset(self, layout: BlockLayout) -> None:
        self.left_at = 0
        self._by_warp[...] = layout.registers
        self._headers[...] = self._blank_headers
        self._block_bytes[:] = self._blank_block
        for each in self._zeroed:
            each.fill(0)


class Layouts:
    """The layouts of recent launches."""

    def __init__(self, card: Card) -> None:
        self._card = card
        self._kept: dict[object, BlockLayout] = {}

    def of(self, program: Program, launch: Launch, workspace: int) -> BlockLayout:
        shape = launch.grid, launch.block, launch.shared_bytes, len(launch.parameters)
        key = program, shape, workspace
        layout = self._kept.pop(key, None) or BlockLayout(self._card, program, launch, workspace)
        if layout.registers.size <= _MAX_KEPT_LAYOUT_BYTES:
            self._kept[key] = layout
        if len(self._kept) > _MAX_KEPT_LAYOUTS:
            del self._kept[next(iter(self._kept))]
        return layout
