"""Calls about streams and events."""

import traceback

from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import DeviceError
from warpgrade.runner.driver.calls import Calls
from warpgrade.runner.driver.forwarder import Forwarder
from warpgrade.runner.driver.handles import CONTEXT, Event, Stream

calls = Calls()
calls.ignore("cuThreadExchangeStreamCaptureMode", "cudaThreadExchangeStreamCaptureMode")

_DEFAULT_STREAMS = (0, 1, 2)
"""The null, legacy and per-thread streams. Treating the last as legacy only adds ordering."""
_NON_BLOCKING = 1
_DISABLE_TIMING = 2
_NOT_READY = 600


def _stream(gpu: Forwarder, handle: int) -> Stream:
    if handle in _DEFAULT_STREAMS:
        return Stream(-gpu.current_device, gpu.current_device)
    return gpu.handles.get(handle, Stream)


def issue(gpu: Forwarder, handle: int) -> int:
    """Count a command that is about to be sent on a stream, and return the stream's number."""
    number = -gpu.current_device if handle in _DEFAULT_STREAMS else _stream(gpu, handle).number
    gpu.order.issue(number)
    return number


@calls.implement("cuStreamCreate", "cuStreamCreateWithPriority", "cudaStreamCreate")
@calls.implement("cudaStreamCreateWithFlags", "cudaStreamCreateWithPriority")
def _create(gpu: Forwarder, out: int, flags: int = 0, priority: int = 0) -> None:
    stream = Stream(next(gpu.handles.stream_numbers), gpu.current_device, flags, priority)
    blocking = not flags & _NON_BLOCKING
    gpu.send(cmd.CreateStream(stream.number, blocking, stream.device))
    gpu.order.add_stream(stream.number, blocking, stream.device)
    gpu.host.put_word(out, gpu.handles.add(stream))


@calls.implement("cuStreamDestroy", "cudaStreamDestroy", releases=True)
def _destroy(gpu: Forwarder, handle: int) -> None:
    gpu.handles.remove(handle, Stream)


@calls.implement("cuStreamGetFlags", "cudaStreamGetFlags")
def _flags(gpu: Forwarder, handle: int, out: int) -> None:
    gpu.host.put_int(out, _stream(gpu, handle).flags)


@calls.implement("cuStreamGetPriority", "cudaStreamGetPriority")
def _priority(gpu: Forwarder, handle: int, out: int) -> None:
    gpu.host.put_int(out, _stream(gpu, handle).priority)


@calls.implement("cuCtxGetStreamPriorityRange", "cudaDeviceGetStreamPriorityRange")
def _priority_range(gpu: Forwarder, least: int, greatest: int) -> None:
    gpu.host.put_int(least, 0)
    gpu.host.put_int(greatest, -5)


@calls.implement("cuStreamGetCtx", "cuStreamGetCtx_v2")
def _context(gpu: Forwarder, handle: int, out: int, green_context: int = 0) -> None:
    gpu.host.put_word(out, CONTEXT + _stream(gpu, handle).device)
    gpu.host.put_word(green_context, 0)


@calls.implement("cuStreamGetDevice", "cudaStreamGetDevice")
def _device(gpu: Forwarder, handle: int, out: int) -> None:
    gpu.host.put_int(out, _stream(gpu, handle).device)


@calls.implement("cuStreamIsCapturing", "cudaStreamIsCapturing")
def _not_capturing(gpu: Forwarder, handle: int, out: int) -> None:
    gpu.host.put_int(out, 0)


@calls.implement("cuStreamSynchronize", "cudaStreamSynchronize")
def _synchronize(gpu: Forwarder, handle: int) -> None:
    gpu.synchronize(stream=_stream(gpu, handle).number)


def _query(gpu: Forwarder, stream: int | None, event: int | None) -> int | None:
    if gpu.order.finished(stream, event):
        return None
    if not gpu.order.is_polling(stream, event):
        return _NOT_READY
    gpu.synchronize(stream, event)
    return None


@calls.implement("cuStreamQuery", "cudaStreamQuery")
def _query_stream(gpu: Forwarder, handle: int) -> int | None:
    return _query(gpu, _stream(gpu, handle).number, None)


@calls.implement("cuLaunchHostFunc", "cudaLaunchHostFunc")
def _host_function(gpu: Forwarder, handle: int, function: int, data: int) -> None:
    _synchronize(gpu, handle)
    gpu.host.call(function, data)


@calls.implement("cuStreamAddCallback", "cudaStreamAddCallback")
def _callback(gpu: Forwarder, handle: int, function: int, data: int, flags: int) -> None:
    _synchronize(gpu, handle)
    gpu.host.call(function, handle, 0, data)


# Events


@calls.implement("cuEventCreate", "cudaEventCreate", "cudaEventCreateWithFlags")
def _create_event(gpu: Forwarder, out: int, flags: int = 0) -> None:
    event = Event(next(gpu.handles.event_numbers), not flags & _DISABLE_TIMING, gpu.current_device)
    gpu.host.put_word(out, gpu.handles.add(event))


@calls.implement("cuEventDestroy", "cudaEventDestroy", releases=True)
def _destroy_event(gpu: Forwarder, handle: int) -> None:
    gpu.order.forget(gpu.handles.remove(handle, Event).number)


def _called_by_cupy() -> bool:
    """Whether CuPy itself made this call, rather than the program.

    CuPy records an event after each upload, to know when its staging buffer is free. If that
    counted as timing, the virtual GPU would profile every later launch.
    """
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    outside = (name for name in modules if not name.startswith("warpgrade."))
    return bool(next(outside, "").startswith("cupy."))


@calls.implement("cuEventRecord", "cuEventRecordWithFlags")
@calls.implement("cudaEventRecord", "cudaEventRecordWithFlags")
def _record(gpu: Forwarder, handle: int, stream: int, flags: int = 0) -> None:
    event, number = gpu.handles.get(handle, Event), _stream(gpu, stream).number
    if event.device != (device := _stream(gpu, stream).device):
        message = f"an event of device {event.device} cannot be recorded on device {device}"
        raise DeviceError("CUDA_ERROR_INVALID_HANDLE", message)
    gpu.send(cmd.RecordEvent(event.number, number, event.timed and not _called_by_cupy()))
    gpu.order.record(event.number, number)
    event.recorded = True


@calls.implement("cuStreamWaitEvent", "cudaStreamWaitEvent")
def _wait(gpu: Forwarder, stream: int, handle: int, flags: int) -> None:
    event, number = gpu.handles.get(handle, Event), _stream(gpu, stream).number
    if event.recorded:
        gpu.send(cmd.WaitEvent(event.number, number))
        gpu.order.wait(number, event.number)


@calls.implement("cuEventSynchronize", "cudaEventSynchronize")
def _synchronize_event(gpu: Forwarder, handle: int) -> None:
    event = gpu.handles.get(handle, Event)
    if event.recorded:
        gpu.synchronize(event=event.number)


@calls.implement("cuEventQuery", "cudaEventQuery")
def _query_event(gpu: Forwarder, handle: int) -> int | None:
    return _query(gpu, None, gpu.handles.get(handle, Event).number)


@calls.implement("cuEventElapsedTime", "cuEventElapsedTime_v2", "cudaEventElapsedTime")
def _elapsed(gpu: Forwarder, out: int, start: int, end: int) -> None:
    first, last = gpu.handles.get(start, Event), gpu.handles.get(end, Event)
    if not all(event.recorded and event.timed for event in (first, last)):
        message = "both events must have timing enabled and must have been recorded"
        raise DeviceError("CUDA_ERROR_INVALID_HANDLE", message)
    if first.device != last.device:
        raise DeviceError("CUDA_ERROR_INVALID_HANDLE", "the events are on different devices")
    if not all(gpu.order.finished(None, event.number) for event in (first, last)):
        message = (
            "the device may not have reached the event yet, since recording one only queues it. "
            "Before asking for the time, call the later event's synchronize(), or "
            "cudaEventSynchronize in C++"
        )
        raise DeviceError("CUDA_ERROR_NOT_READY", message)
    seconds = gpu.send(cmd.Elapsed(first.number, last.number))
    gpu.host.put(out, "f", 1000 * seconds)
