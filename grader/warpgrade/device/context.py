"""Adds what both back ends share: the ledger, memory accounting, and recording for replay."""

import dataclasses
import zlib
from collections.abc import Sequence
from typing import Any, cast

from warpgrade.device.allocations import Allocations
from warpgrade.device.backend import Backend, Cost, Tracer
from warpgrade.device.kernel_code import KernelCode, identify, reorders_axes
from warpgrade.device.replay.recording import HostMoves, Recording, number_inputs
from warpgrade.device.replay.steering import Comparison
from warpgrade.device.trials import Trial
from warpgrade.findings import Finding
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.codec import changed
from warpgrade.protocol.commands import Command, DeviceError, Reply
from warpgrade.protocol.control import FindHostWork, HostWork, TraceHost, Untraced
from warpgrade.protocol.counters import totals
from warpgrade.protocol.ledger import Entry, EntryKind, Ledger, Timing

MAX_ENTRIES = 100_000
MAX_RECORDED_BYTES = 2**30
LARGE_MEMORY_SHARE = 0.25
_MAY_HAVE_FINDINGS = cmd.Launch | cmd.Transfer | cmd.LoadModule
_TRIAL_MARK = cmd.StartTrial | cmd.EndTrial
_RECORDED = cmd.Launch | cmd.Transfer | cmd.Ordering | cmd.Elapsed
_BLANK_ENTRY = Entry("launch")


class Context:
    """Runs one program's commands on a back end, and lists them in the ledger."""

    def __init__(self, backend: Backend, memory_bytes: int | None = None) -> None:
        self.backend = backend
        info = backend.execute(cmd.Describe())
        self._total_bytes = info.total_bytes
        self._allocations = Allocations(info, memory_bytes)
        self._peak_bytes = 0
        self._modules: dict[int, cmd.Module] = {}
        self._code: dict[int, dict[str, KernelCode]] = {}
        self._layouts: dict[int, dict[str, tuple[cmd.Parameter, ...]]] = {}
        self._entries: list[Entry] = []
        self._events: dict[int, int] = {}
        """For each event, the number of ledger entries when it was recorded."""
        self._timings: list[Timing] = []
        self._recording: Recording | None = None
        self._earlier: Recording | None = None
        self._ptx: dict[int, bytes] = {}
        self._trial: Trial | None = None
        self._tried: dict[str, None] = {}
        self._ever_tried: set[str] = set()
        self._findings: list[Finding] = []
        self._last_launch: tuple[cmd.Launch, Cost, int, Entry] | None = None

    def execute(self, command: Command[Reply]) -> Reply:
        """Carry out a command of the program: it goes in the ledger and any running recording."""
        if isinstance(command, _TRIAL_MARK):
            updated = self._end_trial()
            if isinstance(command, cmd.StartTrial):
                self._trial = Trial(self.backend, self._live_memory())
            return cast(Reply, None if self._trial else updated)
        recording = self._running_recording()
        self._check_limits(command, recording)
        if self._trial and self._trial.covers(command):
            return self._try(self._trial, command)
        if recording and self._can_defer(command):
            recording.deferred.append(cast(Command[None], command))
            reply = cast(Reply, None)
        else:
            reply = self.backend.execute(command)
        self._account_for(command, reply)
        if isinstance(command, cmd.Describe) and isinstance(reply, cmd.DeviceInfo):
            return cast(Reply, self._allocations.within_cap(reply, command.device))
        return reply

    def execute_for_judge(self, command: Command[Reply]) -> Reply:
        """Carry out a command of the judge, such as writing an input. It stays off the ledger."""
        self._end_trial()
        reply = self.backend.execute(command)
        self._track(command, reply, by_program=False)
        return reply

    def holds_much_memory(self) -> bool:
        """Whether the program holds so much memory that the judge may be left with none.

        The threshold is low because a recording copies all live memory, and defers frees.
        """
        memory_entries = self._recording.memory_entries.values() if self._recording else ()
        deferred = sum(
            entry.size for each in memory_entries for entry in each if entry.kind == "free"
        )
        spans = (span for module in self._modules.values() for span in module.variables.values())
        held = self._allocations.held_bytes + deferred + sum(span.size for span in spans)
        return held > LARGE_MEMORY_SHARE * self._total_bytes

    def read_ledger(self) -> Ledger:
        entries, self._entries = tuple(self._entries), []
        peak, self._peak_bytes = self._peak_bytes, self._allocations.live_bytes
        timings, self._timings, self._events = tuple(self._timings), [], {}
        counters = totals(entries, peak, self._allocations.held_bytes)
        tried, self._tried = tuple(self._tried), {}
        findings, self._findings = (*self._findings, *self.backend.take_findings()), []
        return Ledger(entries, findings, peak, counters, timings, tried)

    def set_findings_aside(self, command: Command[Any]) -> bool:
        """Keep a command's findings apart from later ones, and say whether any are unread."""
        if isinstance(command, _MAY_HAVE_FINDINGS):
            self._findings += self.backend.take_findings()
        return bool(self._findings)

    def start_recording(self, keep_downloads: bool = False) -> None:
        self._end_trial()
        for command in self._recording.deferred if self._recording else ():
            self.backend.execute(command)
        spans = self._live_memory()
        self._earlier = self._recording and dataclasses.replace(
            self._recording, saved={}, downloads=None, replayed_downloads=None, inputs=()
        )
        self._recording = Recording(
            {address: self.backend.save(address, size) for address, size in spans.items()},
            spans,
            {} if keep_downloads else None,
        )

    def stop_recording(self) -> None:
        self._end_trial()
        self._recorded().running = False

    def trace_host(self, call: TraceHost) -> Untraced:
        recording = self._recorded()
        recording.host_moves = HostMoves(recording.commands, recording.downloads or {}, call)
        return recording.host_moves.untraced

    def downloads(self) -> tuple[bytes, ...]:
        recording = self._recorded()
        return tuple(recording.replayed_downloads or (recording.downloads or {}).values())

    def find_host_work(self, request: FindHostWork) -> HostWork | None:
        recording = self._recorded()
        comparison, commands = Comparison(self._earlier or recording, recording), recording.commands
        if (index := comparison.dependent_upload()) is not None:
            return HostWork("upload", commands[index].origin)
        if (index := comparison.rebuilt_launch(self._ptx)) is not None:
            return HostWork("code", commands[index].origin)
        if not (isinstance(self.backend, Tracer) and (sent := comparison.dependent_words())):
            return None
        self._rewind(())
        downloads = [at for at, each in enumerate(commands) if isinstance(each, cmd.Download)]
        watched = {downloads[number] for number in request.downloads}
        index = self.backend.follow_host_values(commands, sent, request.outputs, watched)
        return None if index is None else HostWork("value", commands[index].origin)

    def replay(
        self, inputs: Sequence[cmd.Upload], host_inputs: Sequence[bytes] = ()
    ) -> tuple[bytes, ...]:
        """Repeat the recorded call on new inputs, and return its host outputs."""
        recording = self._rewind(inputs)
        moves, on_host = recording.host_moves, number_inputs(host_inputs)
        kept = recording.replayed_downloads = None if recording.downloads is None else list[bytes]()
        for index, command in enumerate(recording.commands):
            self._entries += recording.memory_entries.get(index, ())
            if moves and isinstance(command, cmd.Upload):
                command = moves.upload(index, command, on_host)
            reply = self.backend.execute(command)
            if kept is not None and isinstance(command, cmd.Download):
                on_host[index] = reply
                kept.append(reply)
            self._add_to_ledger(command, reply)
        self._entries += recording.memory_entries.get(len(recording.commands), ())
        self._peak_bytes = max(self._peak_bytes, recording.peak_bytes)
        return moves.outputs(on_host) if moves else ()

    def time_replay(self, inputs: Sequence[cmd.Upload]) -> float:
        commands = self._rewind(inputs).commands
        return self.backend.time([each for each in commands if not isinstance(each, cmd.Elapsed)])

    def _live_memory(self) -> dict[int, int]:
        """The size of each allocation and each module's variable, by its address."""
        sizes = {address: request.size for address, request in self._allocations.live.items()}
        for module in self._modules.values():
            sizes.update((span.address, span.size) for span in module.variables.values())
        return sizes

    def _try(self, trial: Trial, command: Command[Reply]) -> Reply:
        reply, peak = trial.execute(command), self._peak_bytes
        self._track(command, reply, by_program=True)
        self._peak_bytes = peak
        if isinstance(command, cmd.Launch):
            digest = self._code[command.module][command.kernel].digest
            self._tried[digest] = None
            self._ever_tried.add(digest)
            self._last_launch = None
        return reply

    def _end_trial(self) -> tuple[str, ...]:
        trial, self._trial = self._trial, None
        if trial is None:
            return ()
        updated = trial.end(self._live_memory())
        for address, request in trial.allocated.items():  # What it has kept does count.
            self._allocations.remove(address)
            self._account_for(request, address)
        return updated

    def _account_for(self, command: Command[Any], reply: Any) -> None:
        self._add_to_ledger(command, reply)
        if not isinstance(command, cmd.Launch):
            self._track(command, reply, by_program=True)
        if recording := self._running_recording():
            self._record(recording, command, reply)

    def _running_recording(self) -> Recording | None:
        return self._recording if self._recording and self._recording.running else None

    def _recorded(self) -> Recording:
        if self._recording is None:
            raise DeviceError("CUDA_ERROR_ILLEGAL_STATE", "nothing has been recorded")
        return self._recording

    def _rewind(self, inputs: Sequence[cmd.Upload]) -> Recording:
        """Restore memory to the start of the recording, and then write the inputs."""
        recording = self._recorded()
        recording.inputs = inputs or recording.inputs
        self.backend.execute(cmd.Synchronize())
        for address, saved in recording.saved.items():
            self.backend.restore(address, saved)
        for address, size in recording.scratch.items():
            self.backend.poison(address, size)
        for upload in recording.inputs:
            self.backend.execute(upload)
        self.backend.execute(cmd.Synchronize())
        return recording

    def _check_limits(self, command: Command[Any], recording: Recording | None) -> None:
        recorded = len(recording.commands) if recording else 0
        if max(len(self._entries), len(self._timings), recorded) >= MAX_ENTRIES:
            message = f"more than {MAX_ENTRIES:,} allocations, copies and launches"
            raise DeviceError("CUDA_ERROR_NOT_PERMITTED", message)
        if recording and recording.copied_bytes > MAX_RECORDED_BYTES:
            message = f"more than {MAX_RECORDED_BYTES:,} bytes copied over the bus in one call"
            raise DeviceError("CUDA_ERROR_OUT_OF_MEMORY", message)
        if device := getattr(command, "device", 0):
            self._allocations.require_device(device)
        if stream := getattr(command, "stream", 0):
            self._allocations.require_device(max(-stream, 0))
        if isinstance(command, cmd.Allocate):
            self._allocations.require_room(command)

    def _can_defer(self, command: Command[Any]) -> bool:
        if isinstance(command, cmd.Free):
            return command.address in self._allocations.live
        return isinstance(command, cmd.UnloadModule) and command.module in self._modules

    def _track(self, command: Command[Any], reply: Any, *, by_program: bool) -> None:
        match command:
            case cmd.Allocate():
                self._allocations.add(reply, command, by_program=by_program)
                self._peak_bytes = max(self._peak_bytes, self._allocations.live_bytes)
            case cmd.Free(address=address):
                self._allocations.remove(address)
            case cmd.LoadModule(ptx=ptx):
                self._modules[reply.handle] = reply
                self._ptx[reply.handle] = ptx
                self._code[reply.handle] = identify(ptx, reply)
                self._layouts[reply.handle] = reply.kernels
            case cmd.UnloadModule(module=handle):
                self._modules.pop(handle, None)

    def _record(self, recording: Recording, command: Command[Any], reply: Any) -> None:
        recording.peak_bytes = max(recording.peak_bytes, self._allocations.live_bytes)
        if isinstance(command, (cmd.Allocate, cmd.Free)):
            recording.memory_entries[len(recording.commands)].append(self._entries[-1])
        if isinstance(command, cmd.Allocate):
            recording.scratch[reply] = command.size
        elif isinstance(command, cmd.LoadModule):
            for span in reply.variables.values():
                recording.saved[span.address] = self.backend.save(span.address, span.size)
        elif isinstance(command, _RECORDED):
            if isinstance(command, cmd.Upload):
                recording.copied_bytes += len(command.data)
            elif isinstance(command, cmd.Download) and recording.downloads is not None:
                recording.downloads[len(recording.commands)] = reply
                recording.copied_bytes += command.size
            recording.commands.append(command)

    def _add_to_ledger(self, command: Command[Any], reply: Any) -> None:
        if isinstance(command, cmd.Launch):
            self._entries.append(self._launch_entry(command, len(reply or "")))
            return
        if isinstance(command, cmd.RecordEvent):
            self._events[command.event] = len(self._entries)
        elif isinstance(command, cmd.Elapsed):
            first, last = (self._events.get(event, 0) for event in (command.start, command.end))
            self._timings.append(Timing(reply, first, last))
        described = self._describe(command)
        if described is None:
            return
        kind, details = described
        if kind not in ("allocate", "free"):
            cost = self.backend.last_cost()
            details.update(modelled_start=cost.start, modelled_end=cost.end)
            details.update(device=cost.device, source_device=cost.source_device)
        if isinstance(command, cmd.Upload | cmd.Download | cmd.Free):
            carried = command.data if isinstance(command, cmd.Upload) else reply or b""
            details.update(address=command.address, checksum=zlib.crc32(carried))
        details.update(kind=kind, origin=command.origin, stream=getattr(command, "stream", 0))
        self._entries.append(changed(_BLANK_ENTRY, **details))

    def _launch_entry(self, launch: cmd.Launch, printed: int) -> Entry:
        cost = self.backend.last_cost()
        if (last := self._last_launch) and last[0] is launch and last[1:3] == (cost, printed):
            return last[3]
        self._last_launch = launch, cost, printed, self._new_launch_entry(launch, cost, printed)
        return self._last_launch[3]

    def _new_launch_entry(self, launch: cmd.Launch, cost: Cost, printed: int) -> Entry:
        code = self._code[launch.module][launch.kernel]
        if code.library == "housekeeping" and reorders_axes(
            launch.kernel, self._layouts[launch.module][launch.kernel], launch.parameters
        ):
            code = changed(code, library="routine")
        return changed(
            _BLANK_ENTRY,
            origin=launch.origin,
            stream=launch.stream,
            kernel=launch.title or launch.kernel,
            autotuned=code.digest in self._ever_tried,
            grid=launch.grid,
            block=launch.block,
            printed=printed,
            modelled_start=cost.start,
            modelled_end=cost.end,
            profile=cost.profile,
            device=cost.device,
            source_device=cost.source_device,
            exchanges=cost.exchanges,
            **vars(code),
        )

    def _describe(self, command: Command[Any]) -> tuple[EntryKind, dict[str, Any]] | None:
        match command:
            case cmd.Allocate(size=size, device=device):
                return "allocate", {"size": size, "device": device}
            case cmd.Free(address=address):
                freed = self._allocations.live.get(address, cmd.Allocate(0))
                return "free", {"size": freed.size, "device": freed.device}
            case cmd.Upload(data=data, pinned=pinned, managed=managed):
                return "upload", {"size": len(data), "pinned": pinned, "managed": managed}
            case cmd.Download(size=size, pinned=pinned, managed=managed):
                return "download", {"size": size, "pinned": pinned, "managed": managed}
            case cmd.Copy(size=size):
                return "copy", {"size": size}
            case cmd.Fill(pattern=pattern, count=count):
                return "fill", {"size": len(pattern) * count}
        return None
