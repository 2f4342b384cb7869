"""A recorded call: its commands, its starting memory and the copies that the host made."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from warpgrade.device.replay.runs import LEAST_RUN_BYTES, Run, Sources, gaps, is_uniform, rebuild
from warpgrade.protocol.commands import Command, Upload
from warpgrade.protocol.control import CONTROL_BYTES, TraceHost, Untraced
from warpgrade.protocol.ledger import Entry


def number_inputs(inputs: Sequence[bytes]) -> dict[int, bytes]:
    """Give inputs the source numbers -1, -2 and so on. Downloads use their command's index."""
    return {-1 - index: data for index, data in enumerate(inputs)}


class HostMoves:
    """The copies that the host made during a recorded call, which can be repeated on new data."""

    def __init__(
        self, commands: Sequence[Command[Any]], downloads: Mapping[int, bytes], call: TraceHost
    ) -> None:
        self._uploads: dict[int, list[Run]] = {}
        held, fetched, given = (Sources(call.unit) for _ in range(3))
        for source, data in number_inputs(call.inputs).items():
            held.add(source, data)
            given.add(source, data)
        most, origin = 0, None
        for index, command in enumerate(commands):
            if index in downloads:
                held.add(index, downloads[index])
                fetched.add(index, downloads[index])
            elif isinstance(command, Upload) and not _is_constant(command.data, call.unit):
                self._uploads[index] = held.trace(command.data)
                if (size := _untraced(command.data, self._uploads[index])) > most:
                    most, origin = size, command.origin
        self._outputs = [(data, _trace_output(data, fetched, given)) for data in call.outputs]
        self.untraced = Untraced(tuple(_untraced(*each) for each in self._outputs), most, origin)

    def upload(self, index: int, recorded: Upload, sources: Mapping[int, bytes]) -> Upload:
        runs = self._uploads.get(index, ())
        return dataclasses.replace(recorded, data=rebuild(recorded.data, runs, sources))

    def made_on_host(self, index: int, data: bytes) -> bytes:
        """An upload's data, with zeros in place of what was copied.

        A few bytes match a download by chance too easily, so only an input counts for them.
        """
        made = bytearray(data)
        for run in self._uploads.get(index, ()):
            if run.source < 0 or run.size > CONTROL_BYTES:
                made[run.start : run.end] = bytes(run.size)
        return bytes(made)

    def outputs(self, sources: Mapping[int, bytes]) -> tuple[bytes, ...]:
        return tuple(rebuild(data, runs, sources) for data, runs in self._outputs)


def _is_constant(data: bytes, unit: int) -> bool:
    """Whether `data` is a fill, such as zeros to add into. It could match an input by chance."""
    return len(data) >= LEAST_RUN_BYTES and is_uniform(data, unit)


def _trace_output(data: bytes, fetched: Sources, given: Sources) -> list[Run]:
    """Trace to downloads before inputs, since a kernel may leave most values unchanged."""
    runs = fetched.trace(data)
    for start, end in list(gaps(len(data), runs)):
        found = given.trace(data[start:end])
        runs += (dataclasses.replace(run, start=start + run.start) for run in found)
    return runs


def _untraced(data: bytes, runs: Sequence[Run]) -> int:
    return len(data) - sum(run.size for run in runs)


@dataclass
class Recording:
    """Everything that the device needs to repeat one call of a program without the runner."""

    saved: dict[int, Any]
    """Memory as it was at the start, and module variables as they were loaded, by address."""
    sizes: dict[int, int]
    """The size of all that was live at the start, by address."""
    downloads: dict[int, bytes] | None = None
    """The bytes of each download, by its index in `commands`. None if they are not kept."""
    commands: list[Command[Any]] = field(default_factory=list)
    scratch: dict[int, int] = field(default_factory=dict)
    deferred: list[Command[None]] = field(default_factory=list)
    """Frees and unloads, deferred so that every recorded address and handle stays valid."""
    memory_entries: dict[int, list[Entry]] = field(default_factory=lambda: defaultdict(list))
    """The allocations and frees before each command. A replay lists them but skips them."""
    copied_bytes: int = 0
    peak_bytes: int = 0
    inputs: Sequence[Upload] = ()
    host_moves: HostMoves | None = None
    replayed_downloads: list[bytes] | None = None
    running: bool = True
