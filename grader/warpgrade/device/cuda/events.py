"""The program's streams and events.

All work runs in issue order on the card's one stream, which is an order that any program allows.
So only events with timing reach the driver. It is the virtual GPU that finds a missing wait.
"""

from typing import Any

from warpgrade.device.cuda.card import Card
from warpgrade.device.cuda.driver import call, cu
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import DeviceError

MAX_HANDLES = 100_000


def seconds_between(start: Any, end: Any) -> float:
    call(cu.cuEventSynchronize, end)
    return float(call(cu.cuEventElapsedTime, start, end)) / 1000


class Events:
    """The program's streams and events.

    All work runs in issue order on the card's one stream, which is a valid order for any program.
    So only timed events reach the driver. Finding a missing wait is left to the virtual GPU.
    """
    def __init__(self, card: Card) -> None:
        self._card = card
        self._streams = {0}
        self._events: dict[int, Any] = {}

    def create_stream(self, stream: int) -> None:
        self._make_room()
        self._streams.add(stream)

    def check(self, stream: int | None, event: int | None = None) -> None:
        if stream is not None and stream not in self._streams:
            raise DeviceError("CUDA_ERROR_INVALID_HANDLE", f"there is no stream {stream}")
        if event is not None and event not in self._events:
            raise DeviceError("CUDA_ERROR_INVALID_HANDLE", f"event {event} was never recorded")

    def record(self, command: cmd.RecordEvent) -> None:
        if command.event not in self._events:
            self._make_room()
            self._events[command.event] = call(cu.cuEventCreate, 0) if command.timed else None
        if self._events[command.event] is not None:
            call(cu.cuEventRecord, self._events[command.event], self._card.stream)

    def elapsed(self, command: cmd.Elapsed) -> float:
        start, end = self._events.get(command.start), self._events.get(command.end)
        if start is None or end is None:
            message = "both events must have timing enabled and must have been recorded"
            raise DeviceError("CUDA_ERROR_INVALID_HANDLE", message)
        self._card.finish()
        return seconds_between(start, end)

    def _make_room(self) -> None:
        if len(self._streams) + len(self._events) >= MAX_HANDLES:
            message = f"more than {MAX_HANDLES:,} streams and events"
            raise DeviceError("CUDA_ERROR_OUT_OF_MEMORY", message)
