"""What Python sees when compiled code calls it: one warp, stopped at one step."""

import ctypes
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from warpgrade.device.virtual.detectors.shadows.taint import Taint
from warpgrade.device.virtual.machine import addresses
from warpgrade.device.virtual.machine.state import ROW_ALIGNMENT, WARP, Space, Warp
from warpgrade.device.virtual.names import Array, source_name
from warpgrade.device.virtual.program.steps import Constant, Row, is_wide
from warpgrade.findings import Place
from warpgrade.protocol.commands import DeviceError

if TYPE_CHECKING:
    from warpgrade.device.virtual.run import Run

_LONGEST_TEXT = 4096


def lanes_of(mask: int) -> list[int]:
    return [lane for lane in range(WARP) if mask >> lane & 1]


class Scene:
    def __init__(self, run: "Run", warp: int, index: int) -> None:
        self.run, self.index = run, index
        self.warp = Warp.from_address(warp)
        self.block = self.warp.block.contents
        self.step = run.program.steps[index]

    @property
    def place(self) -> Place | None:
        return self.run.place_of(self.step)

    def lanes(self) -> list[int]:
        return lanes_of(self.warp.mask)

    def thread(self, lane: int) -> str:
        return self.run.thread_name(self.warp.first_thread + lane, self.block.index)

    def row(self, row: Row) -> NDArray[Any]:
        kind = ctypes.c_uint64 if is_wide(row) else ctypes.c_uint32
        address = ctypes.addressof(self.warp) + self.run.program.rows[row]
        lanes = memoryview((kind * WARP).from_address(address))
        return np.frombuffer(lanes, np.uint64 if is_wide(row) else np.uint32)

    def rows(self, rows: Sequence[Row]) -> NDArray[Any]:
        return np.array([self.row(row) for row in rows])

    def _taint(self, row: Row) -> Taint:
        place = self.run.program.rows[row] // ROW_ALIGNMENT * ctypes.sizeof(Taint)
        return Taint.from_address(self.warp.taints + place)

    def origins(self, row: Row) -> NDArray[np.int64]:
        """For each lane, the origin of its unwritten value, or 0."""
        taint = self._taint(row)
        return np.asarray((taint.lanes >> np.arange(WARP) & 1) * taint.origin)

    def set_origins(self, row: Row, origins: NDArray[np.int64]) -> None:
        taint = self._taint(row)
        taint.lanes = sum(1 << int(lane) for lane in np.flatnonzero(origins))
        taint.origin = int(origins.max())

    def _readable(self, lane: int, address: int, most: int) -> bytes:
        region = self.run.memory.regions[addresses.slot_of(address)]
        offset = address - region.start
        if not 0 <= offset < region.size:
            self.crash("gave printf or assert a pointer to no memory")
        start = self.warp.bases[region.space] + region.data + lane * region.lane_stride + offset
        return ctypes.string_at(start, min(most, region.size - offset))

    def peek(self, lane: int, address: int, size: int) -> bytes:
        return self._readable(lane, address, size).ljust(size, b"\0")

    def peek_text(self, lane: int, address: int) -> str:
        text = self._readable(lane, address, _LONGEST_TEXT).partition(b"\0")[0]
        return text.decode(errors="replace")

    def array_at(self, address: int) -> Array | None:
        """The array that this step's access at `address` was aimed at."""
        run, mark = self.run, self.step.indexing
        itemsize = self.step.access.element_bytes if self.step.access else 1
        if allocation := run.memory.nearest(address):
            given = [a for a in run.launch.arrays if run.memory.nearest(a.address) is allocation]
            given.sort(
                key=lambda a: (not mark or a.name != mark.name, a.address > address, -a.address)
            )
            if given:
                return Array.given(given[0])
            name = (mark and mark.name) or allocation.name or "a device array"
            return Array(name, allocation.start, itemsize, (allocation.size // itemsize,))
        window = run.layout.windows.get(addresses.slot_of(address))
        if window is None:
            return None
        space = "shared" if window.space == Space.SHARED else "local"
        name = (mark and mark.name) or source_name(window.name) or f"a {space} array"
        extents = [row.bits for row in (mark.extents if mark else ()) if isinstance(row, Constant)]
        shape = extents if np.prod(extents) * itemsize == window.size else [window.size // itemsize]
        return Array(name, addresses.start_of(window.slot), itemsize, tuple(shape))

    def element_at(self, address: int) -> str:
        array = self.array_at(address)
        return array.element(address) if array else f"address {address:#x}"

    def crash(self, what: str) -> NoReturn:
        """End the launch as a card would when a thread gives up."""
        thread = self.thread(self.lanes()[0])
        message = f"{thread.capitalize()} {what}."
        self.run.report("exception", self.place, message)
        raise DeviceError("CUDA_ERROR_LAUNCH_FAILED", message)

    def refuse(self, what: str) -> NoReturn:
        self.run.refuse(what, self.place)
