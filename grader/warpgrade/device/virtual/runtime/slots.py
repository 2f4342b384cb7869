"""Block slots: the warps, registers and shared memory in which a launch's blocks run."""

import ctypes
import math

import numpy as np
from numpy.typing import NDArray

from warpgrade.device.ptx.syntax import Register, aligned
from warpgrade.device.virtual.ir.program import Program, VariableSlot
from warpgrade.device.virtual.ir.steps import Argument, Constant, Row, Special, is_wide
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


def argument_bits(parameters: bytes, argument: Argument) -> int:
    raw = parameters[max(argument.offset, 0) :][: argument.size]
    value = int.from_bytes(raw, "little", signed=argument.signed)
    return value % (1 << (64 if argument.wide else 32))


class BlockLayout:
    """The memory layout and initial rows that all block slots of a launch share.

    Making one enters the kernel's shared, local and parameter memory in the table of regions.
    """

    def __init__(
        self, card: Card, memory: Memory, program: Program, launch: Launch, workspace: int
    ) -> None:
        self._card, self._memory, self._program, self._launch = card, memory, program, launch
        self._workspace, storage = workspace, program.storage
        self.warp_bytes = program.warp_bytes
        self.threads = math.prod(launch.block)
        self.warp_count = -(-self.threads // WARP)
        dynamic = VariableSlot(
            storage.dynamic_name, addresses.DYNAMIC_SHARED_SLOT, Space.SHARED, launch.shared_bytes
        )
        stack = VariableSlot("", addresses.STACK_SLOT, Space.LOCAL, storage.stack_bytes)
        shared, local = [dynamic, *storage.of(Space.SHARED)], [stack, *storage.of(Space.LOCAL)]
        self.variables = {variable.slot: variable for variable in (*shared, *local)}
        ctypes.memset(memory.regions, 0, addresses.NEAR_SLOTS * ctypes.sizeof(Region))
        self.copy_bytes = queue_offset(self.warp_count) if program.has_copies else 0
        self.grain = 0 if program.narrow_shared else 2
        self.shared_bytes = self._map(shared, copies=1)
        self.local_bytes = self._map(local, copies=WARP)
        self.taint_bytes = (program.warp_bytes // ROW_ALIGNMENT + 1) * ctypes.sizeof(Taint)
        self._map_parameters()
        self.registers = self._fixed_rows()

    def _map(self, variables: list[VariableSlot], copies: int) -> int:
        """Lay variables out in one buffer, and return the size of their data.

        The buffer holds the data, then as many bytes of taint, then the race cells.
        """
        sizes = [aligned(variable.size * copies, ROW_ALIGNMENT) for variable in variables]
        total, offset = sum(sizes), 0
        for variable, size in zip(variables, sizes, strict=True):
            self._memory.regions[variable.slot] = Region(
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
        given = self._launch.parameters
        self._parameters = zeros(2 * len(given) + SLACK_BYTES)
        self._parameters[: len(given)] = np.frombuffer(given, np.uint8)
        self._memory.regions[addresses.PARAMETER_SLOT] = Region(
            start=addresses.start_of(addresses.PARAMETER_SLOT),
            size=len(given),
            data=self._parameters.ctypes.data,
            taint=self._parameters.ctypes.data + len(given),
            space=Space.CONSTANT,
        )

    def _fixed_rows(self) -> NDArray[np.uint8]:
        """Each warp's initial memory, with its constants, arguments and special registers."""
        program = self._program
        warps = np.zeros((self.warp_count, program.warp_bytes), np.uint8)
        for row, offset in program.rows.items():
            if not isinstance(row, Register):
                kind = np.dtype(np.uint64 if is_wide(row) else np.uint32)
                warps[:, offset : offset + WARP * kind.itemsize].view(kind)[:] = self._value(row)
        return warps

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
