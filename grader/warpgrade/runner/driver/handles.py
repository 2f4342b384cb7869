"""What a program holds: streams, events, modules and kernels by handle, and memory by address."""

import bisect
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import DeviceError, Span

Resource = TypeVar("Resource")

CONTEXT = 0x1000
"""The handle of device 0's context; device 1's is the next. Smaller handles are default streams."""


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
class LaunchLabel:
    """The names that the student gave a launch's kernel and arrays, for use in messages."""

    title: str = ""
    arrays: Sequence[cmd.ArrayName] = ()


@dataclass(frozen=True)
class Build:
    """What a frontend knows about a module besides its PTX."""

    checked_ptx: bytes = b""
    labeller: Callable[[str, Sequence[bytes]], LaunchLabel] | None = None
    """Makes a launch's label from the kernel's name and the bytes of each argument."""
    max_registers: int | None = None


@dataclass(frozen=True)
class LoadedModule:
    module: cmd.Module
    build: Build
    ptx: bytes = field(repr=False)
    kernels: dict[str, int] = field(default_factory=dict)
    """The kernel handles given out so far, by name."""


@dataclass
class Kernel:
    owner: LoadedModule
    name: str
    attributes: dict[int, int] = field(default_factory=dict)
    """The values that the program has set, by `CUfunction_attribute`."""
    info: cmd.KernelInfo | None = None


class Handles:
    def __init__(self) -> None:
        self._resources: dict[int, object] = {}
        self._handles = itertools.count(CONTEXT + 16, 16)
        self.stream_numbers = itertools.count(1)
        self.event_numbers = itertools.count(1)

    def __contains__(self, handle: int) -> bool:
        return handle in self._resources

    def add(self, resource: object) -> int:
        handle = next(self._handles)
        self._resources[handle] = resource
        return handle

    def get(self, handle: int, kind: type[Resource]) -> Resource:
        resource = self._resources.get(handle)
        if not isinstance(resource, kind):
            message = f"the {kind.__name__.lower()} was never made, or has been destroyed"
            raise DeviceError("CUDA_ERROR_INVALID_HANDLE", message)
        return resource

    def remove(self, handle: int, kind: type[Resource]) -> Resource:
        resource = self.get(handle, kind)
        del self._resources[handle]
        return resource


class Spans:
    """Address ranges that do not overlap, each found by any address inside it."""

    def __init__(self) -> None:
        self._starts: list[int] = []
        self._sizes: dict[int, int] = {}

    def __bool__(self) -> bool:
        return bool(self._starts)

    def add(self, address: int, size: int) -> None:
        if address not in self._sizes:
            bisect.insort(self._starts, address)
        self._sizes[address] = size

    def discard(self, address: int) -> None:
        if self._sizes.pop(address, None) is not None:
            del self._starts[bisect.bisect_left(self._starts, address)]

    def find(self, address: int) -> Span | None:
        if index := bisect.bisect_right(self._starts, address):
            start = self._starts[index - 1]
            if address < start + self._sizes[start]:
                return Span(start, self._sizes[start])
        return None
