"""`torch.cuda`'s streams and events, as handles of the forwarded driver."""

import contextlib
import ctypes
import threading
from collections.abc import Iterator
from typing import Any, Self

import torch

from warpgrade.runner.driver.streams import issue
from warpgrade.runner.frontends.torch import runtime
from warpgrade.runner.frontends.torch.names import replace

_NON_BLOCKING = 1
_DISABLE_TIMING = 2
_LEGACY_STREAM = 1
_OUTSIDE_DEVICE = int(torch._C._autograd.DeviceType.PrivateUse1)


class _Current(threading.local):
    def __init__(self) -> None:
        self.handles: dict[int, int] = {}
        """The current stream of each device that has been given one."""


_current = _Current()


def current_handle(device: int) -> int:
    return _current.handles.get(device, 0)


@contextlib.contextmanager
def queue_of(device: int) -> Iterator[int]:
    """Select a device, and yield the handle of its current stream."""
    with runtime.on_device(device):
        yield current_handle(device)


def next_command(device: int) -> int:
    """Count a command for a device's current stream, and return the number to send it with."""
    with queue_of(device) as stream:
        return issue(runtime.gpu, stream)


class Stream:
    def __init__(self, device: Any = None, priority: int = 0, **given: int) -> None:
        self.device_index = runtime.index_of(given.get("device_index", device))
        self.device_type, self.priority = _OUTSIDE_DEVICE, priority
        if "stream_id" in given:
            self.cuda_stream = given["stream_id"]
        else:
            with runtime.on_device(self.device_index):
                create = "cudaStreamCreateWithPriority"
                self.cuda_stream = runtime.ask(create, _NON_BLOCKING, priority)
        self.stream_id = self.native_handle = self.cuda_stream
        self.device = torch.device("cuda", self.device_index)
        self._contexts: list[Any] = []

    @staticmethod
    def priority_range() -> tuple[int, int]:
        return 0, -3

    def wait_event(self, event: "Event") -> None:
        event.wait(self)

    def wait_stream(self, stream: "Stream") -> None:
        self.wait_event(stream.record_event())

    def record_event(self, event: "Event | None" = None) -> "Event":
        event = event or Event()
        event.record(self)
        return event

    def query(self) -> bool:
        with runtime.on_device(self.device_index):
            return not runtime.call("cudaStreamQuery", self.cuda_stream)

    def synchronize(self) -> None:
        with runtime.on_device(self.device_index):
            runtime.call("cudaStreamSynchronize", self.cuda_stream)

    def is_capturing(self) -> bool:
        return False

    def __enter__(self) -> Self:
        self._contexts.append(torch.cuda.stream(self))
        self._contexts[-1].__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        self._contexts.pop().__exit__(*error)

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.cuda_stream

    def __eq__(self, other: object) -> bool:
        is_alike = isinstance(other, Stream) and self.cuda_stream == other.cuda_stream
        return is_alike and self.device == getattr(other, "device", None)

    def __hash__(self) -> int:
        return hash((self.cuda_stream, self.device))

    def __repr__(self) -> str:
        return f"<torch.cuda.Stream device={self.device} cuda_stream={self.cuda_stream:#x}>"


class ExternalStream(Stream):
    def __init__(self, stream_ptr: int, device: Any = None) -> None:
        super().__init__(device, stream_id=0 if stream_ptr == _LEGACY_STREAM else stream_ptr)


class Event:
    """As in PyTorch, CUDA's event is made when it is first recorded, on that stream's device."""

    def __init__(
        self,
        enable_timing: bool = False,
        blocking: bool = False,
        interprocess: bool = False,
        external: bool = False,
    ) -> None:
        self.cuda_event, self.device = 0, None
        self._is_timed = enable_timing

    def record(self, stream: Stream | None = None) -> None:
        stream = stream or current_stream()
        with runtime.on_device(stream.device_index):
            if not self.cuda_event:
                flags = 0 if self._is_timed else _DISABLE_TIMING
                self.cuda_event = runtime.ask("cudaEventCreateWithFlags", flags)
                self.device = stream.device
            runtime.call("cudaEventRecord", self.cuda_event, stream.cuda_stream)

    def wait(self, stream: Stream | None = None) -> None:
        stream = stream or current_stream()
        if self.cuda_event:
            with runtime.on_device(stream.device_index):
                runtime.call("cudaStreamWaitEvent", stream.cuda_stream, self.cuda_event, 0)

    def query(self) -> bool:
        return not (self.cuda_event and runtime.call("cudaEventQuery", self.cuda_event))

    def synchronize(self) -> None:
        if self.cuda_event:
            runtime.call("cudaEventSynchronize", self.cuda_event)

    def elapsed_time(self, end_event: "Event") -> float:
        """In milliseconds."""
        if not (self._is_timed and end_event._is_timed):
            raise ValueError("Both events must be created with argument 'enable_timing=True'.")
        events = self.cuda_event, end_event.cuda_event
        if not all(events):
            raise ValueError("Both events must be recorded before calculating elapsed time.")
        return float(runtime.ask("cudaEventElapsedTime", *events, kind=ctypes.c_float))

    def __repr__(self) -> str:
        return f"<torch.cuda.Event {hex(self.cuda_event) if self.cuda_event else 'uninitialized'}>"


def current_stream(device: Any = None) -> Stream:
    index = runtime.index_of(device)
    return Stream(index, stream_id=current_handle(index))


def _set_stream(stream_id: int, device_index: int, device_type: int) -> None:
    runtime.call("cudaSetDevice", device_index)
    _current.handles[device_index] = stream_id


def _standing_in(native: Any, ours: type) -> type:
    """A class for `torch.Stream` or `torch.Event`, which makes one of ours for the GPU."""

    class Either(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, native | ours)

        def __subclasscheck__(cls, other: type) -> bool:
            return issubclass(other, native | ours)

    def make(cls: type, device: Any = None, *arguments: Any, **options: Any) -> Any:
        if cls is not either:
            return object.__new__(cls)
        if device is not None and torch.device(device).type != "cuda":
            return native(device, *arguments, **options)
        return ours(device, **options) if ours is Stream else ours(**options)

    either = Either(native.__name__, (), {"__new__": make, "__module__": "torch"})
    return either


def install() -> None:
    replace(torch, Stream=_standing_in(torch.Stream, Stream))
    replace(torch, Event=_standing_in(torch.Event, Event))
    for module in (torch.cuda, torch.cuda.streams):
        replace(module, Stream=Stream, ExternalStream=ExternalStream, Event=Event)
    replace(torch.cuda, get_stream_from_external=ExternalStream)
    replace(
        torch._C,
        _cuda_getCurrentRawStream=current_handle,
        _cuda_getCurrentStream=lambda index: (current_handle(index), index, _OUTSIDE_DEVICE),
        _cuda_getDefaultStream=lambda index: (0, index, _OUTSIDE_DEVICE),
        _cuda_setStream=_set_stream,
        _cuda_isCurrentStreamCapturing=lambda: False,
        _accelerator_getStream=current_stream,
        _accelerator_setStream=torch.cuda.set_stream,
    )
    replace(torch.cuda.graphs, _cuda_isCurrentStreamCapturing=lambda: False)
    # No block is ever reused, so none needs holding back for another stream.
    replace(torch.Tensor, record_stream=lambda tensor, stream: None)
