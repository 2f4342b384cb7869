"""CUDA events: the program's own, and those that time recorded work.

The host's speed must not count in a timing. So a delay kernel holds the stream while the host
queues the work behind it. That kernel ends by the card's clock and waits for nothing, so a call
that blocks the host cannot deadlock it.
"""

import ctypes
import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any

from warpgrade.device.cuda.driver import Card, call, cu
from warpgrade.device.cuda.kernels import Modules, PreparedLaunch, load
from warpgrade.device.cuda.memory import Memory
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import DeviceError

Work = cmd.Transfer | cmd.Launch

MAX_HANDLES = 100_000
BATCH_COMMANDS = 256
"""The driver's queue holds about a thousand launches, and blocks the host when it is full."""

_DELAY_NANOSECONDS = 1_000_000
_DELAY_NANOSECONDS_PER_COMMAND = 50_000
_MAX_DELAY_FACTOR = 16
_STAGING_ALIGNMENT = 256

# Each turn takes over a nanosecond, so counting turns ends the loop even if the clock stands still.
_DELAY_PTX = """
.version 7.0
.target sm_{target}
.address_size 64
.visible .entry delay(.param .u64 nanoseconds)
{{
    .reg .pred %waiting;
    .reg .b64 %wanted, %turns, %start, %passed;
    ld.param.u64 %wanted, [nanoseconds];
    mov.u64 %turns, %wanted;
    mov.u64 %start, %globaltimer;
$turn:
    {sleep}
    mov.u64 %passed, %globaltimer;
    sub.u64 %passed, %passed, %start;
    sub.u64 %turns, %turns, {shortest_turn};
    setp.lt.u64 %waiting, %passed, %wanted;
    setp.gt.and.s64 %waiting, %turns, 0, %waiting;
    @%waiting bra $turn;
    ret;
}}
"""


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
        self._check_handle_limit()
        self._streams.add(stream)

    def check(self, stream: int | None, event: int | None = None) -> None:
        if stream is not None and stream not in self._streams:
            raise DeviceError("CUDA_ERROR_INVALID_HANDLE", f"there is no stream {stream}")
        if event is not None and event not in self._events:
            raise DeviceError("CUDA_ERROR_INVALID_HANDLE", f"event {event} was never recorded")

    def record(self, command: cmd.RecordEvent) -> None:
        if command.event not in self._events:
            self._check_handle_limit()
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

    def _check_handle_limit(self) -> None:
        if len(self._streams) + len(self._events) >= MAX_HANDLES:
            message = f"more than {MAX_HANDLES:,} streams and events"
            raise DeviceError("CUDA_ERROR_OUT_OF_MEMORY", message)


def delay_ptx(compute_capability: tuple[int, int]) -> bytes:
    if compute_capability >= (7, 0):
        # CUDA 13 has no target below 7.5.
        target = 75 if compute_capability >= (7, 5) else 70
        text = _DELAY_PTX.format(target=target, sleep="nanosleep.u32 20000;", shortest_turn=100)
    else:
        text = _DELAY_PTX.format(target=50, sleep="", shortest_turn=1)
    return text.encode()


class Timer:
    def __init__(self, card: Card, memory: Memory, modules: Modules) -> None:
        self._card, self._memory, self._modules = card, memory, modules
        self._delay = load(card, delay_ptx(card.compute_capability)).kernels["delay"]
        self._start, self._end = call(cu.cuEventCreate, 0), call(cu.cuEventCreate, 0)
        self._flush: cmd.Span | None = None
        self._staging = cmd.Span(0, 0)
        self._delay_factor = 1
        # This also checks that the card can run what the assembler produces.
        self._hold_stream(0)
        card.finish()

    def time_batch(self, batch: Sequence[Work], cold: bool) -> float:
        """Time at most `BATCH_COMMANDS` commands, in seconds. If `cold`, flush L2 first."""
        steps = self._prepare(batch)
        if cold:
            self._flush_cache()
        delay = _DELAY_NANOSECONDS + _DELAY_NANOSECONDS_PER_COMMAND * len(steps)
        self._hold_stream(delay * self._delay_factor)
        call(cu.cuEventRecord, self._start, self._card.stream)
        for step in steps:
            step()
        call(cu.cuEventRecord, self._end, self._card.stream)
        if cu.cuEventQuery(self._start)[0] == cu.CUresult.CUDA_SUCCESS:
            # The clock started while the host was still queueing. This sample may be too long,
            # which the judge's median allows for. The next one gets a longer delay.
            self._delay_factor = min(2 * self._delay_factor, _MAX_DELAY_FACTOR)
        return seconds_between(self._start, self._end)

    def _prepare(self, batch: Sequence[Work]) -> list[Callable[[], None]]:
        """Prepare each step. Copies use pinned memory: a pageable copy would wait for the delay."""
        uploads = [_padded(len(work.data)) for work in batch if isinstance(work, cmd.Upload)]
        downloads = [work.size for work in batch if isinstance(work, cmd.Download)]
        # Nobody reads the downloads, so they all land in one place.
        download_bytes = _padded(max(downloads, default=0))
        download_buffer = self._stage(download_bytes + sum(uploads))
        free = download_buffer + download_bytes
        memory = self._memory
        steps: list[Callable[[], None]] = []
        for work in batch:
            match work:
                case cmd.Upload(address=address, data=data):
                    ctypes.memmove(free, data, len(data))
                    steps.append(functools.partial(memory.upload, address, free, len(data)))
                    free += _padded(len(data))
                case cmd.Download(address=address, size=size):
                    steps.append(functools.partial(memory.download, download_buffer, address, size))
                case cmd.Copy():
                    steps.append(functools.partial(memory.copy, work))
                case cmd.Fill():
                    steps.append(functools.partial(memory.fill, work))
                case cmd.Launch():
                    steps.append(self._modules.prepare(work).issue)
        return steps

    def _stage(self, size: int) -> int:
        if size > self._staging.size:
            old, self._staging = self._staging, cmd.Span(0, 0)
            if old.size:
                call(cu.cuMemFreeHost, old.address)
            self._staging = cmd.Span(int(call(cu.cuMemHostAlloc, size, 0)), size)
        return self._staging.address

    def _flush_cache(self) -> None:
        if self._flush is None:
            size = 2 * max(self._card.attributes.get("L2_CACHE_SIZE", 0), 2**20)
            self._flush = cmd.Span(int(call(cu.cuMemAlloc, size)), size)
        call(cu.cuMemsetD8Async, self._flush.address, 0, self._flush.size, self._card.stream)

    def _hold_stream(self, nanoseconds: int) -> None:
        launch = cmd.Launch(0, "delay", (1, 1, 1), (1, 1, 1), struct.pack("<Q", nanoseconds))
        PreparedLaunch(self._card, self._delay, launch).issue()


def _padded(size: int) -> int:
    return size + -size % _STAGING_ALIGNMENT
