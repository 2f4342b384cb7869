"""Global memory: allocations, their shadows, and the table through which kernels find them."""

import contextlib
import ctypes
import itertools
import mmap
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from warpgrade.device.ptx.syntax import aligned
from warpgrade.device.virtual.ir.declarations import Declaration
from warpgrade.device.virtual.machine import addresses, state
from warpgrade.device.virtual.machine.counters import SECTOR_BYTES, SECTOR_SHADOW_BYTES
from warpgrade.findings import Place
from warpgrade.protocol.commands import DeviceError

Bytes = NDArray[np.uint8]

_MAP_NORESERVE = 0x4000
_CACHE_LINE = 64
_MAPPED_FROM_BYTES = 2**18


def zeros(size: int, dense: bool = False) -> Bytes:
    """Allocate aligned zero bytes that take no memory until they are touched.

    Set `dense` if they will be touched in long runs, so that huge pages are used.
    """
    if size < _MAPPED_FROM_BYTES:
        spare = np.zeros(size + _CACHE_LINE, np.uint8)
        return spare[-spare.ctypes.data % _CACHE_LINE :][:size]
    try:
        pages = mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE)
    except OSError as error:
        raise DeviceError("CUDA_ERROR_OUT_OF_MEMORY", f"cannot map {size:,} bytes") from error
    with contextlib.suppress(OSError):  # Only a hint, which not every Linux supports.
        pages.madvise(mmap.MADV_HUGEPAGE if dense else mmap.MADV_NOHUGEPAGE)
    return np.frombuffer(pages, np.uint8)


class Allocation:
    def __init__(self, region: state.Region, start: int, size: int, space: state.Space) -> None:
        self.region, self.start, self.size = region, start, size
        self.name = ""
        """The student's name for it, once a launch or a module has given one."""
        self.host_name = ""
        """The name of the host's pointer, which a kernel's parameter need not share."""
        self.declaration: Declaration | None = None
        self.filled: tuple[int, Place | None] = 0, None
        """The size and the line of the latest copy or fill that began at its start."""
        self.device: int | None = None
        """The device that owns it. None for a module's variable, since a program loads a module
        once for each device."""
        self.origin: Place | None = None
        room = aligned(size + state.SLACK_BYTES, state.LINE_BYTES)
        per_line, per_word = (room // unit * state.CELL_BYTES for unit in (state.LINE_BYTES, 4))
        sizes = room, room, per_line, room // SECTOR_BYTES * SECTOR_SHADOW_BYTES, room // 2
        whole = zeros(sum(sizes) + per_word, dense=True)
        data, taint, summaries, sectors, footprint, cells = np.split(whole, np.cumsum(sizes))
        self.data, self.taint, self.footprint = data[:size], taint[:size], footprint.view(np.uint16)
        region.start, region.size, region.space, region.grain = start, size, space, 2
        region.data, region.taint = data.ctypes.data, taint.ctypes.data
        region.cells, region.sectors = cells.ctypes.data, sectors.ctypes.data
        region.summaries, region.footprint = summaries.ctypes.data, footprint.ctypes.data
        region.watched = region.only_atomics = region.touched = 0
        self.poison()

    def poison(self) -> None:
        self.data[:], self.taint[:], self.region.dirty = state.POISON, state.NEVER_WRITTEN, 1

    def write(self, offset: int, data: Bytes, taint: Bytes | int = 0) -> None:
        end = offset + data.size
        self.data[offset:end], self.taint[offset:end] = data, taint
        is_tainted = taint if isinstance(taint, int) else taint.any()
        self.region.dirty = bool(is_tainted or (data.size < self.size and self.region.dirty))


class MemoryRange(NamedTuple):
    """The bytes of an allocation that a copy or a fill reads or writes."""

    allocation: Allocation
    offset: int
    size: int
    is_written: bool

    @property
    def data(self) -> Bytes:
        return self.allocation.data[self.offset : self.offset + self.size]

    @property
    def taint(self) -> Bytes:
        return self.allocation.taint[self.offset : self.offset + self.size]

    def write(self, data: Bytes, taint: Bytes | int = 0) -> None:
        self.allocation.write(self.offset, data, taint)


def _in_turn(slots: range) -> Iterator[int]:
    return itertools.chain.from_iterable(itertools.repeat(slots))


class Memory:
    def __init__(self, capacity: int) -> None:
        self.capacity, self.used = capacity, 0
        table = state.Region * addresses.SLOTS
        self.regions = table.from_buffer(zeros(ctypes.sizeof(table)).data)
        self.live: dict[int, Allocation] = {}
        self.lookups: dict[object, Any] = {}
        """For answers that depend on which allocations exist. It is emptied when that changes."""
        self._near: Mapping[int, state.Region] = {}
        self.freed: dict[int, tuple[str, Place | None]] = {}
        """Each freed slot's name, and where it was freed, to report a use after free."""
        # A slot is reused only after all the others, so a stale pointer finds nothing.
        self._slots = _in_turn(range(addresses.NEAR_SLOTS, addresses.SLOTS))
        self._managed_slots = _in_turn(addresses.MANAGED_SLOTS)

    def allocate(
        self, size: int, space: state.Space = state.Space.GLOBAL, *, managed: bool = False
    ) -> Allocation:
        free, most = self.capacity - self.used, addresses.MAX_ALLOCATION_BYTES
        if most < size <= free:
            message = f"cannot allocate {size:,} bytes: one array can have at most {most:,}"
            raise DeviceError("CUDA_ERROR_OUT_OF_MEMORY", message)
        if not 0 <= size <= free or len(self.live) >= addresses.FAR_SLOTS // 4:
            message = f"cannot allocate {size:,} bytes: the virtual GPU has {free:,} free"
            raise DeviceError("CUDA_ERROR_OUT_OF_MEMORY", message)
        mappable = itertools.islice(self._managed_slots, len(addresses.MANAGED_SLOTS) * managed)
        slot = next(it for it in itertools.chain(mappable, self._slots) if it not in self.live)
        is_mappable = managed and slot in addresses.MANAGED_SLOTS
        start = addresses.managed_start_of(slot) if is_mappable else addresses.start_of(slot)
        self.live[slot] = Allocation(self.regions[slot], start, size, space)
        self.freed.pop(slot, None)
        self.used += size
        self.lookups.clear()
        return self.live[slot]

    def free(self, allocation: Allocation, place: Place | None) -> None:
        slot = addresses.slot_of(allocation.start)
        self.regions[slot] = state.Region()
        self.freed[slot] = allocation.host_name or allocation.name, place
        self.used -= self.live.pop(slot).size
        self.lookups.clear()

    def map_near(self, regions: Mapping[int, state.Region]) -> None:
        """Put a kernel's variables in the place of the last kernel's."""
        for slot in self._near if regions is not self._near else ():
            self.regions[slot] = state.Region()
        for slot, region in regions.items():
            self.regions[slot] = region
        self._near = regions

    def nearest(self, address: int) -> Allocation | None:
        """The allocation in whose slot the address lies, even if it is out of bounds."""
        allocation = self.live.get(addresses.slot_of(address))
        near = allocation and abs(address - allocation.start) <= 2 ** (addresses.FAR_BITS - 1)
        return allocation if near else None
