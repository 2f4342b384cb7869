"""Models streams and events: the order of work, and its start and end times."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from warpgrade.protocol.commands import DeviceError

Engine = Literal["compute", "upload", "download"]
"""Each device has these three engines. They overlap, but each does one thing at a time."""


class Clock(NamedTuple):
    """A point in the program: its modelled time, and how much of each stream's work precedes it."""

    seconds: float = 0.0
    ticks: Mapping[int, int] = {}

    def after(self, *others: "Clock") -> "Clock":
        ticks = dict(self.ticks)
        for other in others:
            ticks.update((s, tick) for s, tick in other.ticks.items() if tick > ticks.get(s, 0))
        return Clock(max(clock.seconds for clock in (self, *others)), ticks)


class Timeline:
    def __init__(self, devices: int = 1) -> None:
        self.host = Clock()
        self._streams = {-device: Clock() for device in range(devices)}
        self._devices = {-device: device for device in range(devices)}
        self._independent: set[int] = set()
        self._events: dict[int, Clock] = {}
        self._engines: dict[tuple[int, Engine], float] = {}

    def create(self, stream: int, blocking: bool, device: int = 0) -> None:
        self._streams.setdefault(stream, Clock())
        self._devices.setdefault(stream, device)
        if not blocking:
            self._independent.add(stream)

    def device_of(self, stream: int) -> int:
        return self._devices.get(stream, 0)

    def _streams_of(self, device: int) -> set[int]:
        return {stream for stream in self._streams if self.device_of(stream) == device}

    def _next_on(self, stream: int) -> Clock:
        """When new work may start. The default stream and blocking streams wait for each other."""
        own = self._streams.get(stream)
        if own and len(self._streams) == 1 and own.seconds >= self.host.seconds:
            return own  # All that the host has waited for was on this stream.
        waits, default = {stream}, -self.device_of(stream)
        if stream == default:
            waits |= self._streams_of(-default) - self._independent
        elif stream not in self._independent:
            waits.add(default)
        return self.host.after(*(self._streams.get(each, Clock()) for each in waits))

    def enqueue(
        self, stream: int, engine: Engine, seconds: float, device: int = 0
    ) -> tuple[float, Clock]:
        """Queue work on a stream. Returns its start time and the clock at its end."""
        ready = self._next_on(stream)
        start = max(ready.seconds, self._engines.get((device, engine), 0.0))
        self._engines[device, engine] = start + seconds
        ticks = {**ready.ticks, stream: ready.ticks.get(stream, 0) + 1}
        self._streams[stream] = Clock(start + seconds, ticks)
        return start, self._streams[stream]

    def record(self, event: int, stream: int) -> None:
        self._events[event] = self._streams[stream] = self._next_on(stream)

    def wait(self, event: int, stream: int) -> None:
        self._streams[stream] = self._next_on(stream).after(self._events.get(event, Clock()))

    def hold_host(self, seconds: float) -> None:
        self.host = self.host.after(Clock(seconds))

    def synchronize(
        self, stream: int | None = None, event: int | None = None, device: int | None = None
    ) -> float:
        if event is not None:
            self.host = self.host.after(self._events.get(event, Clock()))
        elif stream is not None:
            self.host = self._next_on(stream)
        else:
            streams = self._streams.keys() if device is None else self._streams_of(device)
            self.host = self.host.after(*(self._streams[each] for each in streams))
        return self.host.seconds

    def elapsed(self, start: int, end: int) -> float:
        if start not in self._events or end not in self._events:
            raise DeviceError("CUDA_ERROR_INVALID_HANDLE", "an event has not been recorded")
        return self._events[end].seconds - self._events[start].seconds
