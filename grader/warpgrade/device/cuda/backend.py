"""Carries out a program's commands on a real card."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, cast

from warpgrade.device.backend import Cost, DeviceFault
from warpgrade.device.cuda import faults
from warpgrade.device.cuda.driver import Card, invalid_value, no_card
from warpgrade.device.cuda.kernels import Modules, capture_printing
from warpgrade.device.cuda.memory import Memory, Saved
from warpgrade.device.cuda.timing import BATCH_COMMANDS, Events, Timer, Work
from warpgrade.findings import Finding
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import Command, DeviceError, Reply
from warpgrade.protocol.control import Configure

MAX_FINDINGS = 100


class CudaBackend:
    """Finishes each command before the next begins, so a fault is blamed on the right launch."""

    def __init__(self) -> None:
        try:
            self._card = Card()
            self._memory = Memory(self._card)
            self._modules = Modules(self._card, self._memory)
            self._timer = Timer(self._card, self._memory, self._modules)
        except (DeviceError, RuntimeError, OSError) as error:
            raise no_card(error) from error
        self._events = Events(self._card)
        self._findings: list[Finding] = []
        self._sticky: DeviceError | None = None

    def execute(self, command: Command[Reply]) -> Reply:
        if not isinstance(command, cmd.CreateStream):
            self._events.check(getattr(command, "stream", None))
        if isinstance(command, cmd.Launch):
            return cast(Reply, self._launch(command))
        with self._running():
            return cast(Reply, self._dispatch(command))

    def last_cost(self) -> Cost:
        return Cost()

    def configure(self, settings: Configure) -> None:
        """A card has no checks or counters to turn on."""

    def take_findings(self) -> Sequence[Finding]:
        findings, self._findings = self._findings, []
        return findings

    def save(self, address: int, size: int) -> Saved:
        with self._running():
            return self._memory.save(address, size)

    def restore(self, address: int, saved: Saved) -> None:
        with self._running():
            self._memory.restore(address, saved)

    def poison(self, address: int, size: int) -> None:
        with self._running():
            self._memory.poison(address, size)

    def time(self, commands: Sequence[Command[Any]]) -> float:
        """Time the transfers and launches. Orderings are skipped, as there is only one stream."""
        work = [command for command in commands if isinstance(command, Work)]
        seconds = 0.0
        for first in range(0, len(work), BATCH_COMMANDS):
            batch = work[first : first + BATCH_COMMANDS]
            launches = [command for command in batch if isinstance(command, cmd.Launch)]
            with capture_printing(any(map(self._prints, launches))), self._running(launches):
                seconds += self._timer.time_batch(batch, cold=first == 0)
        return seconds

    def _launch(self, launch: cmd.Launch) -> str:
        prepared = self._modules.prepare(launch)
        with capture_printing(self._prints(launch)) as printed, self._running([launch]):
            prepared.issue()
        return printed.getvalue()

    def _prints(self, launch: cmd.Launch) -> bool:
        return self._modules.kernel(launch.module, launch.kernel).prints

    def _dispatch(self, command: Command[Any]) -> Any:
        match command:
            case cmd.Describe():
                return self._card.describe()
            case cmd.Allocate(size=size, managed=managed):
                return self._memory.allocate(size, managed=managed)
            case cmd.Free(address=address):
                self._memory.free(address)
            case cmd.Upload(address=address, data=data):
                self._memory.upload(address, data, len(data))
            case cmd.Download(address=address, size=size):
                return self._download(address, size)
            case cmd.Copy():
                self._memory.copy(command)
            case cmd.Fill():
                self._memory.fill(command)
            case cmd.LoadModule(ptx=ptx):
                return self._modules.load(ptx)
            case cmd.UnloadModule(module=module):
                self._modules.unload(module)
            case cmd.DescribeKernel(module=module, kernel=kernel):
                return self._modules.kernel(module, kernel).info
            case cmd.CreateStream(stream=stream):
                self._events.create_stream(stream)
            case cmd.RecordEvent():
                self._events.record(command)
            case cmd.WaitEvent(event=event) | cmd.Synchronize(event=event):
                self._events.check(None, event)
            case cmd.Elapsed():
                return self._events.elapsed(command)
            case cmd.StartTrial():
                pass
            case cmd.FindPendingUse():
                return None  # A card does not say what a kernel touches.
            case cmd.EndTrial():
                return ()
            case cmd.TakeFault():
                return ""  # On a card, the launch itself has failed.
            case _:
                raise invalid_value(f"{type(command).__name__} is not a command for a card")
        return None

    def _download(self, address: int, size: int) -> bytes:
        self._memory.check(address, size)  # Check first, so a bad size cannot exhaust host memory.
        data = bytearray(size)
        self._memory.download(data, address, size)
        self._card.finish()
        return bytes(data)

    @contextlib.contextmanager
    def _running(self, launches: Sequence[cmd.Launch] = ()) -> Iterator[None]:
        """Wait for the work that the block queues, and blame any error on `launches`."""
        if self._sticky:
            raise DeviceError(self._sticky.code, str(self._sticky))
        try:
            yield
            self._card.finish()
        except DeviceError as error:
            if error.code in faults.CARD_FAULTS:
                raise DeviceFault(f"the card has failed: {error} ({error.code}).") from error
            if error.code == "CUDA_ERROR_OUT_OF_MEMORY":
                self._require_share_of_card()
            finding = faults.finding_for(error, launches) if launches else None
            if finding and finding not in self._findings and len(self._findings) < MAX_FINDINGS:
                self._findings.append(finding)
            explained = DeviceError(error.code, finding.message if finding else str(error))
            if error.code in faults.STICKY:
                self._sticky = explained
            raise explained from error

    def _require_share_of_card(self) -> None:
        card = self._card.describe()
        available = card.free_bytes + self._memory.used_bytes
        if faults.is_mostly_taken(available, card.total_bytes):
            raise DeviceFault(
                f"the card is out of memory: only {available >> 20:,} of its "
                f"{card.total_bytes >> 20:,} MiB were left for this program. nvidia-smi lists the "
                "programs that hold the rest."
            )
