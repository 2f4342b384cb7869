"""The state behind the forwarded calls: what a CUDA driver would hold for one process."""

import contextlib
import functools
import re
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import NoReturn, Protocol, Self

from warpgrade.findings import Finding, finding_at
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.codec import changed
from warpgrade.protocol.commands import Command, DeviceError, Reply
from warpgrade.runner import timesheet
from warpgrade.runner.driver.calls import Call, driver_status
from warpgrade.runner.driver.handles import CONTEXT, Build, Handles, LaunchLabel, Spans
from warpgrade.runner.driver.host import Host, OwnProcess
from warpgrade.runner.driver.managed import ManagedMemory
from warpgrade.runner.driver.ordering import HostOrder
from warpgrade.runner.student import StudentCode

_UNSUPPORTED_FEATURES = (
    ("Graph(?!ics)|Capture", "CUDA graphs", "Launch the kernels directly."),
    ("Tex|Surf|Array", "textures and surfaces", "Read from an ordinary device array."),
    ("Ipc", "sharing memory between processes", "Keep the work in one process."),
    ("Peer", "one GPU using the memory of another", "Copy the array to the device that needs it."),
    ("Pool", "CUDA's own memory pools", "Allocate in the ordinary way."),
    ("Link", "linking through the driver", "Put all of the code in one module."),
)
_TASKS: dict[type, timesheet.Task] = {
    **dict.fromkeys((cmd.Upload, cmd.Download, cmd.Copy, cmd.Fill), timesheet.COPYING),
    **dict.fromkeys((cmd.LoadModule, cmd.DescribeKernel), timesheet.COMPILING),
}


class Device(Protocol):
    def execute(self, command: Command[Reply]) -> Reply: ...


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.contexts: list[int] = []
        self.label = LaunchLabel()
        self.build = Build()
        self.pointer_name = ""
        """What the program calls the memory that it is allocating, if that is known."""
        self.last_status = 0
        self.launch_failure: BaseException | None = None
        """How a launch that went past its library has failed, for the library's next to raise."""


class _Exclusive:
    """A lock that a thread may take again. Releases wait until it has left its outermost call."""

    def __init__(self) -> None:
        self.depth = 0
        self.deferred: list[Callable[[], object]] = []
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        self._lock.acquire()
        self.depth += 1
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            while self.deferred and self.depth == 1 and not failure:
                # The release has already returned success, so its failure cannot be reported.
                with contextlib.suppress(DeviceError):
                    self.deferred.pop(0)()
        finally:
            self.depth -= 1
            self._lock.release()


def write_output(text: str) -> None:
    """A kernel's printf does not fail when the program has closed its output."""
    with contextlib.suppress(OSError, ValueError):
        sys.stdout.write(text)
        sys.stdout.flush()


class Forwarder:
    def __init__(self, device: Device, code: StudentCode) -> None:
        self.code = code
        self.wants_checked_builds = True
        self.importing = False
        """Whether a submission's top-level code is running. That code is not graded."""
        self.thread = _ThreadState()
        self.handles = Handles()
        self.host: Host = OwnProcess()
        self.order = HostOrder(self.host)
        self.managed = ManagedMemory(self, self.host)
        self.device_memory = Spans()
        self.owners: dict[int, int] = {}
        """The device of each allocation, by its first address."""
        self.pinned_memory = Spans()
        self.host_buffers: dict[int, int] = {}
        """The size of each pinned allocation that CUDA made, by its address."""
        self.mapped: dict[int, int] = {}
        """The device's copy of each pinned span that a kernel has used, by the span's address."""
        self.waits = 0
        """How many times the host has waited for the device."""
        self.show_printed: Callable[[str], None] = write_output
        """Called with what a kernel has printed."""
        self.settings: dict[tuple[str, int], int] = {}
        """Limits and preferences that the program may set and read back, to no other effect."""
        self.findings: list[Finding] = []
        self.report: Callable[[Finding], None] = self.findings.append
        """Called with each finding that arises on the host, such as a refused call."""
        self.last_error: DeviceError | None = None
        self.fatal_error: BaseException | None = None
        """An interrupt or a grader's bug inside a call, after which the device is unusable."""
        self._device = device
        self._exclusive = _Exclusive()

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
        if self.fatal_error:
            raise DeviceError("CUDA_ERROR_UNKNOWN", "the device can no longer be reached")
        sheet, task = self.code.timesheet, _TASKS.get(type(command), timesheet.HOST)
        if isinstance(command, cmd.Launch):
            task = command.title or command.kernel
        sheet.launches += isinstance(task, str)
        sheet.copies += task == timesheet.COPYING
        with self._exclusive:
            before = sheet.switch(task)
            try:
                if command.origin is None:
                    command = changed(command, origin=self.code.running())
                return self._device.execute(command)
            finally:
                sheet.switch(before)

    def perform(self, call: Call, arguments: Sequence[object]) -> int | None:
        """Run a call. A release that interrupts another call is deferred until that one ends."""
        with self._exclusive as exclusive:
            if not call.releases:
                return call.function(self, *arguments)
            if exclusive.depth > 1:
                exclusive.deferred.append(functools.partial(call.function, self, *arguments))
            elif not self.fatal_error:
                call.function(self, *arguments)
            return None

    def fail(self, error: DeviceError) -> int:
        """Record a failed call, and return its error number, which driver and runtime share."""

        self.last_error = error
        self.thread.last_status = driver_status(error.code)
        return self.thread.last_status

    def connect(self, device: Device) -> None:
        """Attach a device to a forwarder that was made without one, perhaps before a fork."""
        self._device, self.fatal_error = device, None

    def use_host(self, host: Host) -> None:
        """Take pointers to be of another process from now on."""
        self.host, self.managed = host, ManagedMemory(self, host)
        self.order.move_to(host)
        self.pinned_memory, self.host_buffers, self.mapped = Spans(), {}, {}

    def close(self) -> None:
        """Stop using the device. Later frees are skipped, since its memory goes with it."""
        self.fatal_error = self.fatal_error or ConnectionError("the device has been closed")

    def refuse(self, message: str) -> NoReturn:
        self.report(finding_at(self.code.running(), "unsupported", message))
        raise DeviceError("CUDA_ERROR_NOT_SUPPORTED", message)

    def refuse_call(self, name: str) -> NoReturn:
        for pattern, feature, remedy in _UNSUPPORTED_FEATURES:
            if re.search(pattern, name):
                self.refuse(f"Warpgrade does not support {feature} ({name}). {remedy}")
        self.refuse(f"Warpgrade does not support the CUDA call {name}.")

    def synchronize(
        self, stream: int | None = None, event: int | None = None, device: int | None = None
    ) -> None:
        """Wait for a stream, an event, a device or everything, and finish the copies it covers."""
        with self._exclusive:
            self.send(cmd.Synchronize(stream, event, device))
            self.finish_copies(stream, event, device)

    def finish_copies(
        self, stream: int | None = None, event: int | None = None, device: int | None = None
    ) -> None:
        """Do the host's part of `synchronize`, after a command that was itself blocking."""
        for finding in self.order.host_waited(stream, event, device):
            self.report(finding)
        self.managed.host_waited()
        self.waits += 1

    @property
    def runs_checked_builds(self) -> bool:
        return self.wants_checked_builds and self.info.kind == "virtual"

    @contextlib.contextmanager
    def building(self, build: Build) -> Iterator[None]:
        """Attach `build` to the modules that this thread loads inside the block."""
        self.thread.build = build
        try:
            yield
        finally:
            self.thread.build = Build()
