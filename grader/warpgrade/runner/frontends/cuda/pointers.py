"""What a compiled program's pointers point to, in the student's own names and lines."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from warpgrade.findings import Finding, Place, finding_at
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.driver.handles import Spans
from warpgrade.runner.frontends.cuda.process import Process

VIRTUAL_DEVICE_ADDRESSES = range(2**52, 2**53)
_PAGE_BYTES = 4096
_CAST = re.compile(r"\([\w\s:]*\*[\s*]*\)|\w+_cast\s*<[^>]*>")

Where = Literal["device", "managed", "pinned", "host"]
RELEASES: dict[Where, str] = {
    "device": "cudaFree",
    "managed": "cudaFree",
    "pinned": "cudaFreeHost",
    "host": "free or delete",
}


@dataclass
class Allocation:
    where: Where
    start: int
    size: int
    name: str = ""
    place: Place | None = None
    is_freed: bool = False
    freed_at: Place | None = None
    is_argument: bool = False
    """Whether it was given to `solve`."""

    @property
    def title(self) -> str:
        line = f" allocated at line {self.place.line}" if self.place else ""
        return self.name or f"the {self.where} array{line}"


class Pointers:
    def __init__(
        self, gpu: Forwarder, process: Process, line_of: Callable[[Iterable[int]], Place | None]
    ) -> None:
        self._gpu, self._process, self._line_of = gpu, process, line_of
        self._spans = Spans()
        self._allocations: dict[int, Allocation] = {}
        self.reset: set[int] = set()
        """The allocations that `cudaDeviceReset` has freed."""

    @property
    def owned(self) -> list[Allocation]:
        """What the program has had from CUDA, and not freed."""
        return [it for it in self._allocations.values() if not (it.is_freed or it.is_argument)]

    def add(self, allocation: Allocation) -> None:
        # The host's pages end in one that cannot be read, where an overrun stops.
        pages = (allocation.size // _PAGE_BYTES + 2) * _PAGE_BYTES
        self._spans.add(
            allocation.start, allocation.size if allocation.where == "device" else pages
        )
        self._allocations[allocation.start] = allocation

    def discard(self, address: int) -> None:
        self._spans.discard(address)
        self._allocations.pop(address, None)

    def from_cuda(self, address: int) -> Allocation | None:
        """The allocation of CUDA's, live or freed, that an address is in or just after."""
        if span := self._spans.find(address):
            return self._allocations[span.address]
        span = self._gpu.device_memory.find(address)
        return Allocation("device", span.address, span.size) if span else None

    def find(self, address: int) -> Allocation | None:
        """Like `from_cuda`, for memory from `malloc` and `new` too."""
        if (allocation := self.from_cuda(address)) or not (
            block := self._process.find_block(address)
        ):
            return allocation
        made, freed = self._line_of(block.allocated_at), self._line_of(block.freed_at)
        return Allocation("host", block.start, block.size, "", made, block.is_freed, freed)

    def holds_pointer(self, address: int) -> bool:
        """Whether the host's variable at `address` points to memory of CUDA's."""
        return not self.is_on_device(address) and bool(
            self.from_cuda(self._process.get_word(address))
        )

    def is_on_device(self, address: int) -> bool:
        allocation = self.from_cuda(address)
        return allocation.where == "device" if allocation else address in VIRTUAL_DEVICE_ADDRESSES


def pointer_name(argument: str) -> str:
    """The name in an argument such as `(void**)&d_a`, or "" if it is no plain name."""
    name = _CAST.sub("", argument).strip("() ").removeprefix("&").strip("() ")
    return name if re.fullmatch(r"[A-Za-z_][\w.\[\]>-]{0,60}", name) else ""


def misuse(
    place: Place | None, message: str, other: Place | None = None, note: str = ""
) -> Finding:
    """An `out-of-bounds` finding. `note` says what happened at the `other` line."""
    other = other if other != place else None
    return finding_at(
        place, "out-of-bounds", message, other=other, other_note=note if other else ""
    )


def after_free(place: Place | None, action: str, allocation: Allocation) -> Finding:
    when = f" at line {allocation.freed_at.line}" if allocation.freed_at else ""
    message = f"{action} {allocation.title} after it was freed{when}. Free it after its last use."
    return misuse(place, message, allocation.freed_at, "freed here")


def outside(place: Place | None, action: str, allocation: Allocation) -> Finding:
    """For an access that runs off the end of the host's memory."""
    message = (
        f"{action} past the end of {allocation.title}, which has {allocation.size:,} bytes. Check "
        "the index or the size, and that the allocation asks for bytes: count * sizeof(type)."
    )
    return misuse(place, message, allocation.place, f"{allocation.size:,} bytes allocated here")
