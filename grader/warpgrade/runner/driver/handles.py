"""The things that a program holds by handle."""

import itertools
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import DeviceError

if TYPE_CHECKING:
    from warpgrade.runner.driver.forwarder import Build

Held = TypeVar("Held")

CONTEXT = 0x1000
"""That of device 0; the next is that of device 1. Smaller handles name CUDA's default streams."""


@dataclass(frozen=True)
class Stream:
    number: int
    device: int = 0
    flags: int = 0
    priority: int = 0


@dataclass
class Event:
    number: int
    timed: bool
    device: int = 0
    recorded: bool = False


@dataclass(frozen=True)
class LoadedModule:
    module: cmd.Module
    build: "Build"
    kernels: dict[str, int] = field(default_factory=dict)
    """The handles given out so far."""


@dataclass
class Kernel:
    owner: LoadedModule
    name: str
    attributes: dict[int, int] = field(default_factory=dict)
    """Those that the program set."""
    info: cmd.KernelInfo | None = None


class Handles:
    def __init__(self) -> None:
        self._held: dict[int, object] = {}
        self._handles = itertools.count(CONTEXT + 16, 16)
        self.stream_numbers = itertools.count(1)
        self.event_numbers = itertools.count(1)

    def add(self, held: object) -> int:
        handle = next(self._handles)
        self._held[handle] = held
        return handle

    def get(self, handle: int, kind: type[Held]) -> Held:
        held = self._held.get(handle)
        if not isinstance(held, kind):
            message = f"the {kind.__name__.lower()} was never made, or has been destroyed"
            raise DeviceError("CUDA_ERROR_INVALID_HANDLE", message)
        return held

    def remove(self, handle: int, kind: type[Held]) -> Held:
        held = self.get(handle, kind)
        del self._held[handle]
        return held
