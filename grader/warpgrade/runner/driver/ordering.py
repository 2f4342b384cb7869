"""Tracks which commands the host has waited for, and defers copies of pinned memory until then.

The device runs each command at once. Holding a download back until the program has waited for it
makes a missing synchronisation fail every time, where a card would fail only now and then.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from warpgrade.findings import Finding, Place, finding_at
from warpgrade.languages import remedies_at
from warpgrade.runner.driver.host import Host

Clock = Counter[int]
"""A vector clock: for each stream, how many of its commands come before some point."""

_POLLS_BEFORE_READY = 32


@dataclass(frozen=True)
class DeferredCopy:
    download: bool
    host: int
    data: bytes = field(repr=False)
    stream: int
    tick: int
    place: Place | None


class HostOrder:
    def __init__(self, memory: Host) -> None:
        self._memory = memory
        self._streams: dict[int, Clock] = defaultdict(Counter)
        self._devices: dict[int, int] = {}
        self._blocking: set[int] = set()
        self._events: dict[int, Clock] = {}
        self._host: Clock = Counter()
        self._copies: list[DeferredCopy] = []
        self._released: list[DeferredCopy] = []
        """Downloads that were finished by unpinning, and that the program has not waited for."""
        self._polls: Counter[object] = Counter()
        self._last_poll: object = None

    def move_to(self, memory: Host) -> None:
        """The program has started again in another process, so its deferred copies are void."""
        self._memory, self._copies, self._released = memory, [], []

    def add_stream(self, stream: int, blocking: bool, device: int = 0) -> None:
        self._devices[stream] = device
        if blocking:
            self._blocking.add(stream)

    def issue(self, stream: int) -> None:
        if len(self._streams) != 1 or stream not in self._streams:  # Or it has none to wait for.
            self._streams[stream] = self._clock_at(stream, None)
        self._streams[stream][stream] += 1
        self._last_poll = None

    def record(self, event: int, stream: int) -> None:
        self.issue(stream)
        self._events[event] = self._streams[stream].copy()

    def wait(self, stream: int, event: int) -> None:
        self._streams[stream] |= self._events[event]

    def forget(self, event: int) -> None:
        self._events.pop(event, None)

    def defer_copy(
        self, download: bool, host: int, data: bytes, stream: int, at: Place | None
    ) -> None:
        """Mark the command just issued as an asynchronous copy to or from pinned memory."""
        tick = self._streams[stream][stream]
        self._copies.append(DeferredCopy(download, host, data, stream, tick, at))

    @property
    def deferred_downloads(self) -> list[DeferredCopy]:
        return [copy for copy in self._copies if copy.download]

    def release(self, host: int, size: int) -> None:
        """Finish the copies to memory that is being unpinned. CUDA does not promise that wait."""
        copies, self._copies = self._copies, []
        for copy in copies:
            if not host <= copy.host < host + size:
                self._copies.append(copy)
            elif copy.download:
                self._memory.write(copy.host, copy.data)
                self._released.append(copy)

    def read(self, host: int, size: int) -> bytes:
        """Read host memory as an upload would see it, including earlier deferred downloads."""
        data = self._memory.read(host, size)
        for copy in self._copies:
            start, end = max(host, copy.host), min(host + size, copy.host + len(copy.data))
            if copy.download and start < end:
                newer = copy.data[start - copy.host : end - copy.host]
                data = data[: start - host] + newer + data[end - host :]
        return data

    def finished(self, stream: int | None, event: int | None) -> bool:
        return not self._clock_at(stream, event) - self._host

    def is_polling(self, stream: int | None, event: int | None) -> bool:
        """Whether the program is querying in a loop, so that the query should now succeed.

        A single query, such as CuPy makes, must not count as a synchronisation.
        """
        target = (stream, event)
        again, self._last_poll = self._last_poll == target, target
        self._polls[target] += 1
        if again or self._polls[target] >= _POLLS_BEFORE_READY:
            del self._polls[target]
            return True
        return False

    def host_waited(
        self, stream: int | None, event: int | None, device: int | None = None
    ) -> list[Finding]:
        """Finish the copies that a wait covers. Returns a race for each changed upload."""
        self._host |= self._clock_at(stream, event, device)
        self._released = [it for it in self._released if it.tick > self._host[it.stream]]
        findings = []
        copies, self._copies = self._copies, []
        for copy in copies:
            if copy.tick > self._host[copy.stream]:
                self._copies.append(copy)
            elif copy.download:
                self._memory.write(copy.host, copy.data)
            elif self.read(copy.host, len(copy.data)) != copy.data:
                message = (
                    "The host changed this pinned array while the copy to the device could still "
                    "be reading it. Synchronise the stream before writing to the array again."
                )
                findings.append(finding_at(copy.place, "race", message))
        return findings

    def unawaited_download(self) -> Finding | None:
        """A race for a download that was never waited for: the likely cause of a failure now."""
        for copy in self._copies:
            if copy.download:
                message = (
                    "This copy to pinned memory is asynchronous, and the program went on without "
                    "waiting for it, so the host array still held its old values. Synchronise the "
                    "stream before reading the array."
                )
                return finding_at(copy.place, "race", message)
        return None

    def left_in_flight(self, arrays: Iterable[tuple[str, int, int]]) -> Finding | None:
        """What `solve` has not waited for as it returns. Each array has a name, address and size.

        A copy to one of them is a race. Any other is advice, since nothing may need its bytes.
        """
        copies = (*self._released, *self.deferred_downloads)
        for name, address, size in arrays:
            for copy in copies:
                if address < copy.host + len(copy.data) and copy.host < address + size:
                    message = (
                        f"solve returns while this copy to {name} is only queued, so its caller "
                        f"may read {name} too early. {remedies_at(copy.place).wait_for_copies}"
                    )
                    return finding_at(copy.place, "race", message, note="never waited for")
        other = self.unawaited_download()
        return other and replace(other, severity="advice")

    def _default_stream_of(self, stream: int) -> int:
        return -self._devices[stream] if stream in self._devices else stream

    def _clock_at(self, stream: int | None, event: int | None, device: int | None = None) -> Clock:
        """The clock at an event, or at the end of a stream, of a device's work or of all work."""
        if event is not None:
            return self._events.get(event, Counter())
        if stream is None:
            sources = {
                each for each in self._streams if device in (None, -self._default_stream_of(each))
            }
        elif stream <= 0:
            sources = {stream, *(s for s in self._blocking if self._default_stream_of(s) == stream)}
        elif stream in self._blocking:
            sources = {self._default_stream_of(stream), stream}
        else:
            sources = {stream}
        clock: Clock = Counter()
        for source in sources:
            clock |= self._streams[source]
        return clock
