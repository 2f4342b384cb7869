"""Managed memory: one copy on the device and one on the host, moved when the other side needs it.

While the device has it, the host's pages are protected. So the host's first touch is seen, and is
held against what the work that it has not waited for reads and writes.
"""

import mmap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from warpgrade.findings import Finding, Place, finding_at
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import Command, ManagedMove, Reply
from warpgrade.runner.driver.handles import Spans
from warpgrade.runner.driver.host import NO_ACCESS, READ_ONLY, READ_WRITE, Host
from warpgrade.runner.student import StudentCode


class _Driver(Protocol):
    code: StudentCode
    report: Callable[[Finding], None]

    def send(self, command: Command[Reply]) -> Reply: ...


@dataclass
class Mirror:
    host: int
    device: int
    """The same as `host`, unless the host has something else at that address."""
    size: int
    name: str = ""
    stream: int = 0
    """The last stream that may have used it."""
    is_stale: bool = False
    """Whether the device may have changed it since the host's copy was made."""
    is_changed: bool = False
    """Whether the host may have changed it since the device's copy was made."""
    access: int = READ_WRITE
    open_pages: dict[int, int] = field(default_factory=dict)
    """Pages that allow more than `access`, because pending work uses only other bytes."""


class ManagedMemory:
    def __init__(self, gpu: _Driver, host: Host) -> None:
        self._gpu, self._host = gpu, host
        self._pages = Spans()
        self._mirrors: dict[int, Mirror] = {}

    def __iter__(self) -> Iterator[Mirror]:
        return iter(list(self._mirrors.values()))

    def __bool__(self) -> bool:
        return bool(self._mirrors)

    def add(self, mirror: Mirror) -> None:
        self._pages.add(mirror.host, -(-mirror.size // mmap.PAGESIZE) * mmap.PAGESIZE)
        self._mirrors[mirror.host] = mirror
        self._pending(mirror, 0, 0, False)  # From the first asking, the device keeps track.
        self._allow(mirror, NO_ACCESS if mirror.is_stale else READ_ONLY)

    def remove(self, mirror: Mirror) -> None:
        self._pages.discard(mirror.host)
        del self._mirrors[mirror.host]

    def find(self, address: int) -> Mirror | None:
        span = self._pages.find(address)
        return self._mirrors[span.address] if span else None

    def to_device(self, mirror: Mirror, stream: int, why: ManagedMove = "on-demand") -> None:
        """Call this before work that may use the memory is put on a stream."""
        if mirror.is_changed:
            if mirror.access == NO_ACCESS:
                self._allow(mirror, READ_ONLY)
            data = self._host.read(mirror.host, mirror.size)
            self._gpu.send(cmd.Upload(mirror.device, data, stream, True, False, True, why))
        mirror.stream, mirror.is_stale, mirror.is_changed = stream, True, False
        if mirror.access != NO_ACCESS or mirror.open_pages:
            self._allow(mirror, NO_ACCESS)

    def prefetch_to_host(self, mirror: Mirror, stream: int) -> None:
        """The pages stay protected, since the host must still wait before it touches them."""
        if mirror.is_stale:
            mirror.stream = stream
            self._fetch(mirror, "prefetch")

    def host_waited(self) -> None:
        """Where a system call would fail on a protected page, give back all that is not in use."""
        for mirror in () if self._host.faults_in_system_calls else self:
            if mirror.access != READ_WRITE and not self._pending(mirror, 0, mirror.size, True):
                self._fetch(mirror)
                self._allow(mirror, READ_WRITE)
                mirror.is_changed = True

    def touched(self, address: int) -> bool:
        if not (mirror := self.find(address)):
            return False
        page = address - address % mmap.PAGESIZE
        # A write faults twice: to read the page, and then to change it.
        writing = mirror.open_pages.get(page, mirror.access) != NO_ACCESS
        access = READ_WRITE if writing else READ_ONLY
        self._fetch(mirror)
        mirror.is_changed |= writing
        if use := self._pending(mirror, address - mirror.host, 1, writing):
            self._gpu.report(self._race(mirror, use, self._gpu.code.running()))
        elif self._pending(mirror, 0, mirror.size, writing):
            mirror.open_pages[page] = access
            self._host.protect(page, mmap.PAGESIZE, access, self.touched)
            return True
        self._allow(mirror, access)
        return True

    def _fetch(self, mirror: Mirror, why: ManagedMove = "on-demand") -> None:
        if mirror.is_stale:
            copy = cmd.Download(mirror.device, mirror.size, mirror.stream, True, False, True, why)
            data = self._gpu.send(copy)
            self._allow(mirror, READ_WRITE)
            self._host.write(mirror.host, data)
            self._allow(mirror, NO_ACCESS)
            mirror.is_stale = False

    def _allow(self, mirror: Mirror, access: int) -> None:
        mirror.access, mirror.open_pages = access, {}
        self._host.protect(mirror.host, mirror.size, access, self.touched)

    def _pending(self, mirror: Mirror, offset: int, size: int, writing: bool) -> cmd.Use | None:
        return self._gpu.send(cmd.FindPendingUse(mirror.device + offset, size, writing))

    def _race(self, mirror: Mirror, use: cmd.Use, place: Place | None) -> Finding:
        does, doing = ("uses", "writing") if use.is_write else ("changes", "reading")
        what = f"the managed memory of {mirror.name}" if mirror.name else "managed memory"
        return finding_at(
            place,
            "race",
            f"The host {does} {what} while {use.work} may still be {doing} it: the GPU works in "
            f"the background. Call {self._host.wait_call} before this line.",
            other=use.place,
            note="used by the host, with no wait in between",
            other_note=f"{use.work} starts here",
        )
