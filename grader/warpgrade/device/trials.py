"""An autotuner's trial: work that is done and checked, and then undone."""

from collections.abc import Mapping
from typing import Any, cast

from warpgrade.device.backend import Backend
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import Command, DeviceError, Reply

_UNDONE = cmd.Transfer | cmd.Launch | cmd.Allocate | cmd.RecordEvent | cmd.Elapsed


class Trial:
    def __init__(self, backend: Backend, sizes: Mapping[int, int]) -> None:
        """`sizes` has all live memory, by its address."""
        self._backend = backend
        self._saved = {address: backend.save(address, size) for address, size in sizes.items()}
        self.allocated: dict[int, cmd.Allocate] = {}
        """What it has allocated and not freed."""
        backend.execute(cmd.StartTrial())

    def covers(self, command: Command[Any]) -> bool:
        """False for what outlasts a trial, such as a new module, and so is handled as ever."""
        if isinstance(command, cmd.Free):
            return command.address in self.allocated
        return isinstance(command, _UNDONE | cmd.Synchronize)

    def execute(self, command: Command[Reply]) -> Reply:
        if isinstance(command, cmd.Download):
            message = "nothing can be copied to the host while a kernel is being tuned"
            raise DeviceError("CUDA_ERROR_NOT_PERMITTED", message)
        reply = self._backend.execute(command)
        if isinstance(command, cmd.Allocate):
            self.allocated[cast(int, reply)] = command
        elif isinstance(command, cmd.Free):
            del self.allocated[command.address]
        return cast(Reply, "") if isinstance(command, cmd.Launch) else reply

    def end(self, sizes: Mapping[int, int]) -> tuple[str, ...]:
        """Restore the memory that is live now, and return the reply to `EndTrial`."""
        for address, size in sizes.items():
            if address in self._saved and address not in self.allocated:
                self._backend.restore(address, self._saved[address])
            elif address in self.allocated:
                self._backend.poison(address, size)
        return self._backend.execute(cmd.EndTrial())
