"""The virtual GPU behind the device's interface."""

import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from warpgrade.device.assembler import require_linker
from warpgrade.device.backend import Cost
from warpgrade.device.virtual.detectors import lifetime, ownership
from warpgrade.device.virtual.detectors.log import Log
from warpgrade.device.virtual.detectors.shadows.footprint import READ, WRITTEN
from warpgrade.device.virtual.detectors.streams import Streams, Touch, take_footprint
from warpgrade.device.virtual.detectors.unwritten import Unwritten
from warpgrade.device.virtual.launching import Launcher
from warpgrade.device.virtual.machine.state import Machine
from warpgrade.device.virtual.memory import Allocation, Bytes, Memory
from warpgrade.device.virtual.modules import LoadedModule
from warpgrade.device.virtual.run import Chip
from warpgrade.findings import Finding
from warpgrade.model import transfers
from warpgrade.model.cards import Card, load_card
from warpgrade.model.timeline import Engine, Timeline
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import Command, DeviceError, Reply
from warpgrade.protocol.control import Configure

MEMORY_BYTES = 2**30
"""What the virtual GPU has. The shadows of that much can take several times as much of the host."""


class VirtualBackend:
    def __init__(self, card: str | Card = "a100", devices: int = 1) -> None:
        require_linker()
        self._devices, self._last_device = devices, 0
        self._card = load_card(card) if isinstance(card, str) else card
        self._memory, self._log = Memory(MEMORY_BYTES), Log()
        self._unwritten = Unwritten(self._log)
        self._machine = Machine()
        self._machine.tracing = devices > 1
        self._launcher = Launcher(
            Chip(self._card, self._memory, self._machine, self._log, self._unwritten)
        )
        self._timeline = Timeline(devices)
        self._streams = Streams(self._timeline, self._log)
        self._settings, self._cost = Configure(), Cost()
        self._modules: dict[int, LoadedModule] = {}
        self._handles = itertools.count(1)
        self._commands: dict[type, Callable[[Any], Any]] = {
            cmd.Describe: self._describe,
            cmd.Allocate: self._allocate,
            cmd.Free: self._free,
            cmd.Upload: self._upload,
            cmd.Download: self._download,
            cmd.Copy: self._copy,
            cmd.Fill: self._fill,
            cmd.LoadModule: self._load,
            cmd.UnloadModule: self._unload,
            cmd.DescribeKernel: lambda c: self._module(c.module).resources(c.kernel),
            cmd.Launch: self._launch,
            cmd.CreateStream: self._create_stream,
            cmd.RecordEvent: self._record,
            cmd.WaitEvent: lambda command: self._timeline.wait(command.event, command.stream),
            cmd.Synchronize: self._synchronize,
            cmd.Elapsed: lambda command: self._timeline.elapsed(command.start, command.end),
        }

    def execute(self, command: Command[Reply]) -> Reply:
        self._cost = Cost()
        if type(command) not in self._commands:
            raise DeviceError(
                "CUDA_ERROR_NOT_SUPPORTED", f"{type(command).__name__} is out of place"
            )
        return cast(Reply, self._commands[type(command)](command))

    def last_cost(self) -> Cost:
        return self._cost

    def configure(self, settings: Configure) -> None:
        self._settings = settings
        self._launcher.flush_caches()

    def take_findings(self) -> Sequence[Finding]:
        return self._log.take()

    def save(self, address: int, size: int) -> tuple[Bytes, Bytes]:
        allocation = self._whole(address)
        return allocation.data.copy(), allocation.taint.copy()

    def restore(self, address: int, saved: tuple[Bytes, Bytes]) -> None:
        self._whole(address).write(0, *saved)
        self._launcher.flush_caches()

    def poison(self, address: int, size: int) -> None:
        self._whole(address).poison()

    def time(self, commands: Sequence[Command[Any]]) -> float:
        settings = self._settings
        self.configure(dataclasses.replace(settings, counters=True))
        start = self._timeline.synchronize()
        try:
            for command in commands:
                self.execute(command)
        finally:
            self._settings = settings
        return self._timeline.synchronize() - start

    def _describe(self, command: cmd.Describe) -> cmd.DeviceInfo:
        free = MEMORY_BYTES - self._memory.used
        name = f"Virtual {self._card.name} ({self._card.sms} SMs)"
        # Programs are compiled for the instructions that it runs, whichever card's speed it models.
        attributes = self._card.attributes()
        return cmd.DeviceInfo(
            "virtual", name, (8, 0), MEMORY_BYTES, free, attributes, self._devices
        )

    def _allocate(self, command: cmd.Allocate) -> int:
        allocation = self._memory.allocate(command.size)
        allocation.device, allocation.origin = command.device, command.origin
        return allocation.start

    def _whole(self, address: int) -> Allocation:
        allocation = self._memory.nearest(address)
        if allocation is None or allocation.start != address:
            raise DeviceError("CUDA_ERROR_INVALID_VALUE", f"nothing is allocated at {address:#x}")
        return allocation

    def _free(self, command: cmd.Free) -> None:
        allocation = self._whole(command.address)
        self._streams.forget(allocation)
        self._memory.free(allocation, command.origin)

    def _range(self, command: Command[Any], address: int, size: int) -> tuple[Allocation, int]:
        return lifetime.resolve(self._memory, self._log, address, size, command.origin)

    def _enqueue(
        self,
        command: cmd.Transfer | cmd.Launch,
        engine: Engine,
        seconds: float,
        touches: Sequence[Touch],
        what: str = "a copy",
    ) -> None:
        own = self._timeline.device_of(command.stream)
        ends = () if isinstance(command, cmd.Launch) else touches
        homes = [own if end.allocation.device is None else end.allocation.device for end in ends]
        source, device = (homes[0], homes[-1]) if homes else (own, own)
        start, clock = self._timeline.enqueue(command.stream, engine, seconds, device)
        self._cost = Cost(start, clock.seconds, None, device, source)
        for touch in touches if self._settings.checks else ():
            self._streams.check(touch, command.stream, clock, command.origin, what)
        # The host waits for a copy to or from pageable memory, even an asynchronous one.
        if isinstance(command, cmd.Upload | cmd.Download):
            if command.blocking:
                self._timeline.synchronize(command.stream)
            elif not command.pinned:
                self._timeline.hold_host(clock.seconds)

    def _upload(self, command: cmd.Upload) -> None:
        size = len(command.data)
        allocation, offset = self._range(command, command.address, size)
        allocation.write(offset, np.frombuffer(command.data, np.uint8))
        seconds = transfers.across_bus(self._card, size, command.pinned)
        self._enqueue(
            command, "upload", seconds, [Touch.of_range(allocation, WRITTEN, offset, size)]
        )

    def _download(self, command: cmd.Download) -> bytes:
        size = command.size
        allocation, offset = self._range(command, command.address, size)
        seconds = transfers.across_bus(self._card, size, command.pinned)
        self._enqueue(
            command, "download", seconds, [Touch.of_range(allocation, READ, offset, size)]
        )
        if self._settings.checks and allocation.region.dirty:
            self._unwritten.downloaded(allocation.taint[offset : offset + size])
        return allocation.data[offset : offset + size].tobytes()

    def _copy(self, command: cmd.Copy) -> None:
        size = command.size
        source, start = self._range(command, command.source, size)
        target, offset = self._range(command, command.target, size)
        target.write(offset, source.data[start : start + size], source.taint[start : start + size])
        touches = (
            Touch.of_range(source, READ, start, size),
            Touch.of_range(target, WRITTEN, offset, size),
        )
        if {source.device, target.device} >= {0, 1}:
            seconds = transfers.across_bus(self._card, size, pinned=True)
            self._enqueue(command, "upload", seconds, touches)
        else:
            self._enqueue(command, "compute", transfers.on_device(self._card, 2 * size), touches)

    def _fill(self, command: cmd.Fill) -> None:
        if len(command.pattern) not in (1, 2, 4):
            raise DeviceError("CUDA_ERROR_INVALID_VALUE", "a fill's pattern has 1, 2 or 4 bytes")
        size = len(command.pattern) * command.count
        allocation, offset = self._range(command, command.address, size)
        allocation.write(offset, np.frombuffer(command.pattern * command.count, np.uint8))
        touch = Touch.of_range(allocation, WRITTEN, offset, size)
        self._enqueue(command, "compute", transfers.on_device(self._card, size), [touch], "a fill")

    def _load(self, command: cmd.LoadModule) -> cmd.Module:
        handle = next(self._handles)
        self._modules[handle] = LoadedModule(command, self._memory, self._card)
        return self._modules[handle].describe(handle)

    def _module(self, handle: int) -> LoadedModule:
        if handle not in self._modules:
            raise DeviceError("CUDA_ERROR_INVALID_HANDLE", f"no module {handle} is loaded")
        return self._modules[handle]

    def _unload(self, command: cmd.UnloadModule) -> None:
        for allocation in self._module(command.module).variables.values():
            if self._memory.nearest(allocation.start) is allocation:
                self._memory.free(allocation, command.origin)
        del self._modules[command.module]

    def _launch(self, command: cmd.Launch) -> str:
        try:
            with self._on_its_device(command):
                done = self._launcher.launch(self._module(command.module), command, self._settings)
        finally:
            live = self._memory.live.values() if self._machine.tracing else ()
            touches = [t for each in live if each.region.touched for t in take_footprint(each)]
        seconds = done.profile.modelled_seconds if done.profile else 0.0
        self._enqueue(command, "compute", seconds, touches, f"the kernel {done.title}")
        self._cost = dataclasses.replace(self._cost, profile=done.profile)
        return done.printed

    def _on_its_device(self, launch: cmd.Launch) -> contextlib.AbstractContextManager[None]:
        if self._devices == 1:
            return contextlib.nullcontext()
        ownership.vet(self._memory, self._log, launch, self._timeline.device_of(launch.stream))
        if launch.device != self._last_device:  # One model of the caches serves both.
            self._launcher.flush_caches()
        self._last_device = launch.device
        return ownership.foreign_memory_hidden(self._memory, launch)

    def _create_stream(self, command: cmd.CreateStream) -> None:
        self._timeline.create(command.stream, command.blocking, command.device)
        self._machine.tracing = 1

    def _record(self, command: cmd.RecordEvent) -> None:
        self._timeline.record(command.event, command.stream)
        self._launcher.is_timed |= command.timed

    def _synchronize(self, command: cmd.Synchronize) -> None:
        self._timeline.synchronize(command.stream, command.event, command.device)
