"""The state behind the forwarded calls: what a CUDA driver would hold for one process."""

import contextlib
import dataclasses
import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, Protocol

from warpgrade.findings import Finding, Place, finding_at
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import Command, DeviceError, Reply
from warpgrade.runner.driver.calls import Call
from warpgrade.runner.driver.handles import CONTEXT, Handles
from warpgrade.runner.driver.ordering import HostOrder
from warpgrade.runner.driver.refusals import refusal
from warpgrade.runner.driver.spans import Spans
from warpgrade.runner.student import StudentCode


class Device(Protocol):
    def execute(self, command: Command[Reply]) -> Reply: ...


@dataclass(frozen=True)
class Caption:
    """The student's words for a launch."""

    title: str = ""
    arrays: Sequence[cmd.ArrayName] = ()


@dataclass(frozen=True)
class Build:
    """What a compiler's hook knows of a module beyond its PTX."""

    checked_ptx: bytes = b""
    caption: Callable[[str, Sequence[bytes]], Caption] | None = None
    """From the name of a kernel and the bytes of each argument."""


@dataclass(frozen=True)
class FailedCall:
    error: DeviceError
    place: Place | None


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.contexts: list[int] = []
        self.caption = Caption()
        self.build = Build()
        self.last_status = 0


class Forwarder:
    def __init__(self, device: Device, code: StudentCode) -> None:
        self.code = code
        self.wants_checked_builds = True
        self.importing = False
        """Whether a submission's top level is running, where nothing that it does is graded."""
        self.thread = _ThreadState()
        self.handles = Handles()
        self.order = HostOrder()
        self.device_memory = Spans()
        self.owners: dict[int, int] = {}
        """The device of each allocation, by its first address."""
        self.pinned_memory = Spans()
        self.host_buffers: dict[int, Any] = {}
        self.settings: dict[tuple[str, int], int] = {}
        """Limits and preferences that the program may set and read back, to no other effect."""
        self.findings: list[Finding] = []
        self.report: Callable[[Finding], None] = self.findings.append
        """Takes each finding that arises on the host, such as a refused call."""
        self.failed_call: FailedCall | None = None
        self.breakdown: BaseException | None = None
        """An interrupt, or a fault of ours, inside a call. The device cannot be used after it."""
        self._device = device
        self._lock = threading.RLock()
        self._depth = 0
        self._releases: list[Callable[[], object]] = []

    @functools.cached_property
    def info(self) -> cmd.DeviceInfo:
        return self.send(cmd.Describe())

    @property
    def current_device(self) -> int:
        return self.thread.contexts[-1] - CONTEXT if self.thread.contexts else 0

    def owner_of(self, address: int) -> int:
        span = self.device_memory.find(address)
        return self.owners.get(span.address, 0) if span else 0

    def select_first_device(self) -> None:
        self.thread.contexts[:] = [CONTEXT]

    def send(self, command: Command[Reply]) -> Reply:
        if self.breakdown:
            raise DeviceError("CUDA_ERROR_UNKNOWN", "the device can no longer be reached")
        with self._exclusive():
            return self._device.execute(dataclasses.replace(command, origin=self.code.running()))

    def perform(self, call: Call, arguments: Sequence[int]) -> int | None:
        with self._exclusive():
            if not call.releases:
                return call.function(self, *arguments)
            if self._depth > 1:
                self._releases.append(functools.partial(call.function, self, *arguments))
            elif not self.breakdown:
                call.function(self, *arguments)
            return None

    def fail(self, error: DeviceError) -> int:
        """The error's number, which the driver and the runtime share."""
        from cuda.bindings.driver import CUresult

        self.failed_call = FailedCall(error, self.code.running())
        self.thread.last_status = int(getattr(CUresult, error.code, CUresult.CUDA_ERROR_UNKNOWN))
        return self.thread.last_status

    def connect(self, device: Device) -> None:
        """Take the device for a forwarder that was made before there was one, even in a fork."""
        self._device, self.breakdown = device, None

    def close(self) -> None:
        """The device is going. What the program still holds goes with it."""
        self.breakdown = self.breakdown or ConnectionError("the device has been closed")

    def refuse(self, message: str) -> NoReturn:
        self.report(finding_at(self.code.running(), "unsupported", message))
        raise DeviceError("CUDA_ERROR_NOT_SUPPORTED", message)

    def refuse_call(self, name: str) -> NoReturn:
        self.refuse(refusal(name))

    def synchronize(
        self, stream: int | None = None, event: int | None = None, device: int | None = None
    ) -> None:
        """Wait for a stream, an event, a device or everything, and finish the copies it covers."""
        with self._exclusive():
            self.send(cmd.Synchronize(stream, event, device))
            self.settle(stream, event, device)

    def settle(
        self, stream: int | None = None, event: int | None = None, device: int | None = None
    ) -> None:
        """As `synchronize`, after a command that itself made the host wait."""
        for finding in self.order.host_waited(stream, event, device):
            self.report(finding)

    @contextlib.contextmanager
    def building(self, build: Build) -> Iterator[None]:
        """Modules that this thread loads meanwhile belong to `build`."""
        self.thread.build = build
        try:
            yield
        finally:
            self.thread.build = Build()

    @contextlib.contextmanager
    def _exclusive(self) -> Iterator[None]:
        with self._lock:
            self._depth += 1
            try:
                yield
                while self._depth == 1 and self._releases:
                    # Its caller was told long ago that it had succeeded.
                    with contextlib.suppress(DeviceError):
                        self._releases.pop(0)()
            finally:
                self._depth -= 1
