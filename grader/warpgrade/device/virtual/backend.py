"""The virtual GPU behind the device's interface."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, cast

import numpy as np

from warpgrade.device.assembler import require_linker
from warpgrade.device.backend import Cost
from warpgrade.device.virtual.capacity import MEMORY_BYTES
from warpgrade.device.virtual.compiler.modules import LoadedModule
from warpgrade.device.virtual.detectors.base import Detector
from warpgrade.device.virtual.detectors.hooks import Hooks
from warpgrade.device.virtual.detectors.registry import DETECTOR_CLASSES
from warpgrade.device.virtual.detectors.streams import StreamRaces
from warpgrade.device.virtual.ir.updates import updated_arrays
from warpgrade.device.virtual.launch import Launcher
from warpgrade.device.virtual.machine.state import Machine
from warpgrade.device.virtual.profile.repeats import Profiles
from warpgrade.device.virtual.runtime.log import FindingLog
from warpgrade.device.virtual.runtime.memory import Allocation, Bytes, Memory, MemoryRange
from warpgrade.device.virtual.runtime.names import kernel_title
from warpgrade.device.virtual.runtime.run import Gpu
from warpgrade.device.virtual.runtime.slots import Layouts
from warpgrade.device.virtual.tracing.progress import Progress
from warpgrade.findings import Finding, finding_at
from warpgrade.model.cards import Card, load_card
from warpgrade.model.timeline import Engine, Timeline
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import Command, DeviceError, Reply
from warpgrade.protocol.control import Configure, FindOrigin, LaunchProgress
from warpgrade.protocol.tracing import Provenance, Thread, Trace

_NO_COST = Cost()
_UNCHECKED = (
    "Warpgrade could not make a checked build of this kernel, so it checked the optimised one. "
    "That can hide an unset variable, or an index beyond one axis of an array."
)


class VirtualBackend:
    def __init__(
        self,
        card: str | Card = "a100",
        devices: int = 1,
        memory_bytes: int = MEMORY_BYTES,
        on_progress: Callable[[LaunchProgress], None] | None = None,
    ) -> None:
        require_linker()
        self._devices, self._last_device = devices, 0
        self._card = load_card(card) if isinstance(card, str) else card
        self._memory, self._log = Memory(memory_bytes), FindingLog()
        self._machine = Machine()
        self._machine.tracing = devices > 1
        self._timeline = Timeline(devices)
        parts = self._card, self._memory, self._machine, self._log, self._timeline
        gpu = self._gpu = Gpu(*parts, devices, Layouts(self._card))
        self._hooks = Hooks(detector(gpu) for detector in DETECTOR_CLASSES)
        """The launcher shares these, which a tracer joins while it works."""
        if on_progress:
            self._hooks.add(Progress(gpu, on_progress))
        self._profiles = Profiles()
        self._follower: Detector | None = None
        self._traces: list[Trace] = []
        self._launcher = Launcher(gpu, self._hooks)
        self._settings, self._cost = Configure(), Cost()
        self._modules: dict[int, LoadedModule] = {}
        self._notices: dict[tuple[int, str], Finding] = {}
        """Apart from the log, where any finding counts as a fault that explains later ones."""
        self._updated: dict[str, None] | None = None
        """During a trial, the arrays that its launches have updated in place."""
        self._was_timed = False
        self._handles = itertools.count(1)
        self._commands: dict[type, Callable[[Any], Any]] = {
            cmd.Describe: self._describe,
            cmd.Allocate: self._allocate,
            cmd.Free: self._free,
            cmd.Upload: self._upload,
            cmd.Download: self._download,
            cmd.Copy: self._copy,
            cmd.Fill: self._fill,
            cmd.FindPendingUse: self._pending_use,
            cmd.LoadModule: self._load,
            cmd.UnloadModule: self._unload,
            cmd.DescribeKernel: lambda c: self._module(c.module).resources(c.kernel),
            cmd.Launch: self._launch,
            cmd.TakeFault: lambda _: self._log.take_fault(),
            cmd.StartTrial: self._start_trial,
            cmd.EndTrial: self._end_trial,
            cmd.CreateStream: self._create_stream,
            cmd.RecordEvent: self._record,
            cmd.WaitEvent: lambda command: self._timeline.wait(command.event, command.stream),
            cmd.Synchronize: self._synchronize,
            cmd.Elapsed: lambda command: self._timeline.elapsed(command.start, command.end),
        }

    def execute(self, command: Command[Reply]) -> Reply:
        self._cost = _NO_COST
        if type(command) not in self._commands:
            message = f"{type(command).__name__} is out of place"
            raise DeviceError("CUDA_ERROR_NOT_SUPPORTED", message)
        return cast(Reply, self._commands[type(command)](command))

    def last_cost(self) -> Cost:
        return self._cost

    def configure(self, settings: Configure) -> None:
        self._settings = settings
        self._profiles.forget()
        self._launcher.flush_caches()

    def take_findings(self) -> Sequence[Finding]:
        notices, self._notices = self._notices, {}
        return [*self._log.take(), *notices.values()]

    def save(self, address: int, size: int) -> tuple[Bytes, Bytes]:
        allocation = self._allocation_at(address)
        return allocation.data.copy(), allocation.taint.copy()

    def restore(self, address: int, saved: tuple[Bytes, Bytes]) -> None:
        self._allocation_at(address).write(0, *saved)
        self._launcher.flush_caches()

    def poison(self, address: int, size: int) -> None:
        self._allocation_at(address).poison()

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

    def follow(self, thread: Thread | None) -> tuple[Trace, ...]:
        from warpgrade.device.virtual.tracing.follower import Follower

        if self._follower:
            self._hooks.remove(self._follower)
        traces, self._traces = tuple(self._traces), []
        self._follower = Follower(self._gpu, thread, self._traces.append) if thread else None
        if self._follower:
            self._hooks.add(self._follower)
        return traces

    def find_origin(self, request: FindOrigin, replay: Callable[[], object]) -> Provenance | None:
        from warpgrade.device.virtual.tracing.provenance import find_origin
        from warpgrade.device.virtual.tracing.replays import Replays

        def replay_with(question: Detector) -> None:
            self._hooks.add(question)
            try:
                replay()
            finally:
                self._hooks.remove(question)

        half = {"float16": "f16", "bfloat16": "bf16"}.get(request.two_byte_dtype, "")
        return find_origin(Replays(self._gpu, replay_with, half), request)

    def follow_host_values(
        self,
        commands: Sequence[Command[Any]],
        sent: Mapping[int, Sequence[int]],
        outputs: Sequence[cmd.Span],
        downloads: Collection[int],
    ) -> int | None:
        from warpgrade.device.virtual.tracing.host_values import HostValues

        self._hooks.add(values := HostValues(self._gpu))
        try:
            return values.follow(commands, self.execute, sent, outputs, downloads)
        finally:
            self._hooks.remove(values)
            self.take_findings()  # This run is no part of any answer.

    def _describe(self, command: cmd.Describe) -> cmd.DeviceInfo:
        total, free = self._memory.capacity, self._memory.capacity - self._memory.used
        name = f"Virtual {self._card.name} ({self._card.sms} SMs)"
        # Report compute capability 8.0, which is what it runs, whichever card's speed it models.
        attributes = self._card.attributes()
        return cmd.DeviceInfo("virtual", name, (8, 0), total, free, attributes, self._devices)

    def _allocate(self, command: cmd.Allocate) -> int:
        allocation = self._memory.allocate(command.size, managed=command.managed)
        allocation.name = allocation.host_name = command.name[:80]
        allocation.device, allocation.origin = command.device, command.origin
        return allocation.start

    def _allocation_at(self, address: int) -> Allocation:
        allocation = self._memory.nearest(address)
        if allocation is None or allocation.start != address:
            raise DeviceError("CUDA_ERROR_INVALID_VALUE", f"nothing is allocated at {address:#x}")
        return allocation

    def _free(self, command: cmd.Free) -> None:
        allocation = self._allocation_at(command.address)
        if any(allocation in each.variables.values() for each in self._modules.values()):
            raise DeviceError("CUDA_ERROR_INVALID_VALUE", "a module's variable cannot be freed")
        for detector in self._hooks.detectors:
            detector.on_free(allocation)
        self._memory.free(allocation, command.origin)

    def _range(
        self, command: cmd.Transfer, address: int, size: int, is_written: bool
    ) -> MemoryRange:
        """The bytes that a copy or a fill uses. The bounds detector raises if they do not exist."""
        for before_transfer in self._hooks.before_transfer:
            before_transfer(address, size, command.origin)
        allocation = self._memory.nearest(address)
        assert allocation
        return MemoryRange(allocation, address - allocation.start, size, is_written)

    def _enqueue(
        self, work: cmd.Transfer | cmd.Launch, engine: Engine, seconds: float, *ranges: MemoryRange
    ) -> None:
        """Put work that has been done on the modelled timeline. A copy's source comes first."""
        own = self._timeline.device_of(work.stream)
        source = device = own
        if ranges:
            homes = ranges[0].allocation.device, ranges[-1].allocation.device
            source, device = (own if home is None else home for home in homes)
        start, clock = self._timeline.enqueue(work.stream, engine, seconds, device)
        self._cost = Cost(start, clock.seconds, None, device, source)
        for on_enqueue in self._hooks.on_enqueue if self._settings.checks else ():
            on_enqueue(work, clock, ranges)
        # The host waits for a copy to or from pageable memory, even an asynchronous one.
        if isinstance(work, (cmd.Upload, cmd.Download)):
            if work.blocking:
                self._timeline.synchronize(work.stream)
            elif not work.pinned:
                self._timeline.hold_host(clock.seconds)

    def _upload(self, command: cmd.Upload) -> None:
        target = self._range(command, command.address, len(command.data), is_written=True)
        target.write(np.frombuffer(command.data, np.uint8))
        seconds = self._card.bus_seconds(target.size, command.pinned)
        self._enqueue(command, "upload", seconds, target)

    def _download(self, command: cmd.Download) -> bytes:
        source = self._range(command, command.address, command.size, is_written=False)
        seconds = self._card.bus_seconds(source.size, command.pinned)
        self._enqueue(command, "download", seconds, source)
        return source.data.tobytes()

    def _copy(self, command: cmd.Copy) -> None:
        size = command.size
        source = self._range(command, command.source, size, is_written=False)
        target = self._range(command, command.target, size, is_written=True)
        target.write(source.data, source.taint)
        if {source.allocation.device, target.allocation.device} >= {0, 1}:
            seconds = self._card.bus_seconds(size, pinned=True)
            self._enqueue(command, "upload", seconds, source, target)
        else:
            seconds = self._card.dram_seconds(2 * size)
            self._enqueue(command, "compute", seconds, source, target)

    def _fill(self, command: cmd.Fill) -> None:
        if len(command.pattern) not in (1, 2, 4):
            raise DeviceError("CUDA_ERROR_INVALID_VALUE", "a fill's pattern has 1, 2 or 4 bytes")
        size = len(command.pattern) * command.count
        target = self._range(command, command.address, size, is_written=True)
        target.write(np.frombuffer(command.pattern * command.count, np.uint8))
        self._enqueue(command, "compute", self._card.dram_seconds(size), target)

    def _pending_use(self, command: cmd.FindPendingUse) -> cmd.Use | None:
        self._machine.tracing = 1
        if not (allocation := self._memory.nearest(command.address)):
            return None
        offset = command.address - allocation.start
        size = min(max(command.size, 0), allocation.size)
        access = MemoryRange(allocation, offset, size, command.is_write)
        streams = next(each for each in self._hooks.detectors if isinstance(each, StreamRaces))
        return streams.pending_use(access)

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
            self._memory.free(allocation, command.origin)
        del self._modules[command.module]

    def _launch(self, command: cmd.Launch) -> str:
        run = None
        try:
            for before_launch in self._hooks.before_launch:
                before_launch(command)
            if self._devices > 1 and command.device != self._last_device:
                self._launcher.flush_caches()  # Devices share one model of the caches.
            self._last_device = command.device
            module = self._module(command.module)
            resources = functools.partial(module.resources, command.kernel)
            kernel = module.kernel(command.kernel)
            for check_resources in self._hooks.check_resources:
                check_resources(command, kernel, resources)
            run = self._launcher.launch(module, command, self._settings)
        finally:
            for after_launch in self._hooks.after_launch:
                after_launch(command, succeeded=run is not None)
        if self._settings.checks and module.fell_back(command.kernel):
            notice = finding_at(command.origin, "unchecked", _UNCHECKED, kernel_title(command))
            self._notices[command.module, command.kernel] = dataclasses.replace(
                notice, severity="advice"
            )
        profile = self._profiles.of(run, resources()) if run.settings.counters else None
        self._enqueue(command, "compute", profile.modelled_seconds if profile else 0.0)
        if (exchanges := run.exchanges()) or profile:
            self._cost = self._cost._replace(profile=profile, exchanges=exchanges)
        if self._updated is not None:
            self._updated |= dict.fromkeys(updated_arrays(run.program, command))
        return "".join(run.printed)

    def _start_trial(self, command: cmd.StartTrial) -> None:
        self._updated, self._was_timed = {}, self._launcher.is_timed
        self._launcher.flush_caches()

    def _end_trial(self, command: cmd.EndTrial) -> tuple[str, ...]:
        updated, self._updated = self._updated, None
        self._profiles.forget()
        self._launcher.is_timed = self._was_timed
        return tuple(updated or ())

    def _create_stream(self, command: cmd.CreateStream) -> None:
        self._timeline.create(command.stream, command.blocking, command.device)
        self._machine.tracing = 1

    def _record(self, command: cmd.RecordEvent) -> None:
        self._timeline.record(command.event, command.stream)
        self._launcher.is_timed |= command.timed

    def _synchronize(self, command: cmd.Synchronize) -> None:
        self._timeline.synchronize(command.stream, command.event, command.device)
