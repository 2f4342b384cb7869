"""The program's memory on the card. No copy or fill may leave the allocation it starts in."""

import bisect
import mmap
import weakref
from dataclasses import dataclass
from typing import Any

from warpgrade.device.cuda.driver import Card, call, cu, invalid_value
from warpgrade.protocol import commands as cmd

POISON = 0xFF
"""The byte that fills unwritten memory. It reads as NaN in any float, and as -1 in an integer."""


@dataclass(frozen=True, eq=False)
class Saved:
    """A saved copy of memory. It stays on the card, where even a large one is quick to restore."""

    span: cmd.Span


class Memory:
    """Allocates memory and queues transfers. It does not wait for them, so the timer can use it."""

    def __init__(self, card: Card) -> None:
        self._card = card
        self._starts: list[int] = []
        self._sizes: dict[int, int] = {}
        self._allocations: dict[int, int] = {}
        """For each allocation's address, the one that the driver gave."""
        self._copies_to_free: list[int] = []
        self._raw_sizes: dict[int, int] = {}

    @property
    def used_bytes(self) -> int:
        """The bytes of all allocations and of their saved copies."""
        return sum(self._raw_sizes.values())

    def allocate(self, size: int, *, managed: bool = False) -> int:
        if size <= 0:
            raise invalid_value(f"cannot allocate {size:,} bytes")
        # The host maps managed memory at the same address, in whole pages and with one to guard
        # them, so that pointers which are stored in it hold on both sides.
        raw = self._allocate_raw(size + 3 * mmap.PAGESIZE * managed)
        address = raw + -raw % mmap.PAGESIZE * managed
        self._allocations[address] = raw
        self.register(cmd.Span(address, size))
        # The card may hand back memory that held an earlier answer.
        self.poison(address, size)
        return address

    def free(self, address: int) -> None:
        if address not in self._allocations:
            raise invalid_value(f"{address:#x} is not the start of a live allocation")
        self.unregister(address)
        self._free_raw(self._allocations.pop(address))

    def register(self, span: cmd.Span) -> None:
        bisect.insort(self._starts, span.address)
        self._sizes[span.address] = span.size

    def unregister(self, address: int) -> None:
        del self._starts[bisect.bisect_left(self._starts, address)]
        self._sizes.pop(address, None)

    def check(self, address: int, size: int) -> None:
        index = bisect.bisect_right(self._starts, address) - 1
        start = self._starts[index] if index >= 0 else 0
        if size < 0 or index < 0 or address + size > start + self._sizes.get(start, 0):
            raise invalid_value(f"{size:,} bytes at {address:#x} are not inside one allocation")

    def upload(self, address: int, host: Any, size: int) -> None:
        self.check(address, size)
        if size:
            call(cu.cuMemcpyHtoDAsync, address, host, size, self._card.stream)

    def download(self, host: Any, address: int, size: int) -> None:
        self.check(address, size)
        if size:
            call(cu.cuMemcpyDtoHAsync, host, address, size, self._card.stream)

    def copy(self, copy: cmd.Copy) -> None:
        self.check(copy.target, copy.size)
        self.check(copy.source, copy.size)
        self._copy(copy.target, copy.source, copy.size)

    def fill(self, fill: cmd.Fill) -> None:
        setters = {1: cu.cuMemsetD8Async, 2: cu.cuMemsetD16Async, 4: cu.cuMemsetD32Async}
        width = len(fill.pattern)
        if width not in setters or fill.address % width:
            raise invalid_value("a fill takes an aligned pattern of 1, 2 or 4 bytes")
        self.check(fill.address, width * fill.count)
        value = int.from_bytes(fill.pattern, "little")
        call(setters[width], fill.address, value, fill.count, self._card.stream)

    def poison(self, address: int, size: int) -> None:
        self.fill(cmd.Fill(address, bytes([POISON]), size))

    def save(self, address: int, size: int) -> Saved:
        self.check(address, size)
        saved = Saved(cmd.Span(self._allocate_raw(max(size, 1)), size))
        # The garbage collector may run during a timing, so the copy is only queued to be freed.
        weakref.finalize(saved, self._copies_to_free.append, saved.span.address)
        self._copy(saved.span.address, address, size)
        return saved

    def restore(self, address: int, saved: Saved) -> None:
        self.check(address, saved.span.size)
        self._copy(address, saved.span.address, saved.span.size)

    def _allocate_raw(self, size: int) -> int:
        while self._copies_to_free:
            self._card.finish()
            self._free_raw(self._copies_to_free.pop())
        address = int(call(cu.cuMemAlloc, size))
        self._raw_sizes[address] = size
        return address

    def _free_raw(self, address: int) -> None:
        del self._raw_sizes[address]
        call(cu.cuMemFree, address)

    def _copy(self, target: int, source: int, size: int) -> None:
        if size:
            call(cu.cuMemcpyDtoDAsync, target, source, size, self._card.stream)
