"""Calls that allocate, copy, fill and describe memory."""

import ctypes
import functools
import mmap

from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import DeviceError
from warpgrade.runner.driver.calls import Calls, get_word, invalid_value, put_int, put_word
from warpgrade.runner.driver.forwarder import Forwarder
from warpgrade.runner.driver.handles import CONTEXT
from warpgrade.runner.driver.streams import issue

calls = Calls()

_MAPPED = 2
"""The flag, in all four calls that pin memory, that asks for it to be visible to kernels."""
_UNKNOWN, _HOST, _DEVICE = 0, 1, 2
"""`CUmemorytype`, and `cudaMemoryType` too."""
_INFER_DIRECTION = 4
_FILL_WIDTHS = {"cudaMemset": 1, "cuMemsetD8": 1, "cuMemsetD16": 2, "cuMemsetD32": 4}


@calls.implement("cuMemAlloc", "cudaMalloc", "cuMemAllocAsync", "cudaMallocAsync")
def _allocate(gpu: Forwarder, out: int, size: int, stream: int = 0) -> None:
    address = gpu.send(cmd.Allocate(size, gpu.current_device)) if size else 0
    if address:
        gpu.device_memory.add(address, size)
        gpu.owners[address] = gpu.current_device
    put_word(out, address)


@calls.implement("cuMemFree", "cudaFree", "cuMemFreeAsync", "cudaFreeAsync", releases=True)
def _free(gpu: Forwarder, address: int, stream: int = 0) -> None:
    if address:
        gpu.send(cmd.Free(address))
        gpu.device_memory.discard(address)
        gpu.owners.pop(address, None)
    elif not gpu.thread.contexts:
        # Programs free null to make the runtime initialise its context.
        gpu.thread.contexts.append(CONTEXT)


@calls.implement("cuMemGetInfo", "cudaMemGetInfo")
def _memory_info(gpu: Forwarder, free: int, total: int) -> None:
    info = gpu.send(cmd.Describe(gpu.current_device))
    put_word(free, info.free_bytes)
    put_word(total, info.total_bytes)


# Pinned memory


@calls.implement("cuMemHostAlloc", "cuMemAllocHost", "cudaHostAlloc", "cudaMallocHost")
def _allocate_pinned(gpu: Forwarder, out: int, size: int, flags: int = 0) -> None:
    if flags & _MAPPED:
        gpu.refuse_call("cuMemHostAlloc")
    try:
        buffer = mmap.mmap(-1, max(size, 1), flags=mmap.MAP_PRIVATE)
    except (OSError, OverflowError) as error:
        message = f"cannot allocate {size:,} bytes of pinned memory"
        raise DeviceError("CUDA_ERROR_OUT_OF_MEMORY", message) from error
    address = ctypes.addressof(ctypes.c_char.from_buffer(buffer))
    gpu.host_buffers[address] = buffer
    gpu.pinned_memory.add(address, len(buffer))
    put_word(out, address)


@calls.implement("cuMemHostRegister", "cudaHostRegister")
def _pin(gpu: Forwarder, address: int, size: int, flags: int) -> None:
    if flags & _MAPPED:
        gpu.refuse_call("cuMemHostRegister")
    if gpu.pinned_memory.find(address):
        raise DeviceError("CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED", "it is pinned already")
    gpu.pinned_memory.add(address, size)


@calls.implement("cuMemFreeHost", "cuMemHostUnregister", releases=True)
@calls.implement("cudaFreeHost", "cudaHostUnregister", releases=True)
def _unpin(gpu: Forwarder, address: int) -> None:
    if span := gpu.pinned_memory.find(address):
        gpu.order.release(span.address, span.size)
    gpu.pinned_memory.discard(address)
    gpu.host_buffers.pop(address, None)


# Copies. A `stream` of None marks the synchronous form of a call.


@calls.implement("cuMemcpyHtoD", "cuMemcpyHtoDAsync")
def _upload(gpu: Forwarder, address: int, host: int, size: int, stream: int | None = None) -> None:
    if not size:
        return
    number, pinned = issue(gpu, stream or 0), bool(gpu.pinned_memory.find(host))
    data = gpu.order.read(host, size)
    gpu.send(cmd.Upload(address, data, number, pinned, blocking=stream is None))
    if stream is None:
        gpu.finish_copies(number)
    elif pinned:
        gpu.order.defer_copy(False, host, data, number, gpu.code.running())


@calls.implement("cuMemcpyDtoH", "cuMemcpyDtoHAsync")
def _download(
    gpu: Forwarder, host: int, address: int, size: int, stream: int | None = None
) -> None:
    if not size:
        return
    number, pinned = issue(gpu, stream or 0), bool(gpu.pinned_memory.find(host))
    # CUDA finishes even an "asynchronous" copy to pageable memory before it returns.
    blocking = stream is None or not pinned
    data = gpu.send(cmd.Download(address, size, number, pinned, blocking))
    if blocking:
        gpu.finish_copies(number)
        ctypes.memmove(host, data, size)
    else:
        gpu.order.defer_copy(True, host, data, number, gpu.code.running())


@calls.implement("cuMemcpyDtoD", "cuMemcpyDtoDAsync")
def _copy_on_device(
    gpu: Forwarder, target: int, source: int, size: int, stream: int | None = None
) -> None:
    if not size:
        return
    number, ends = issue(gpu, stream or 0), {gpu.owner_of(target), gpu.owner_of(source)}
    # In a default stream, a copy between two devices is ordered with all the work of both.
    ordered = len(ends) > 1 and number <= 0
    if ordered:
        gpu.synchronize()
    gpu.send(cmd.Copy(target, source, size, number))
    if ordered:
        gpu.synchronize()


@calls.implement("cuMemcpyPeer", "cuMemcpyPeerAsync", "cudaMemcpyPeer", "cudaMemcpyPeerAsync")
def _copy_to_peer(
    gpu: Forwarder,
    target: int,
    target_device: int,
    source: int,
    source_device: int,
    size: int,
    stream: int = 0,
) -> None:
    """Copy between devices. The device arguments are unused, as an address implies its device."""
    _copy_on_device(gpu, target, source, size, stream)


def _copy_on_host(gpu: Forwarder, target: int, source: int, size: int, stream: int | None) -> None:
    gpu.synchronize(issue(gpu, stream or 0))
    ctypes.memmove(target, source, size)


@calls.implement("cudaMemcpy", "cudaMemcpyAsync")
def _copy(
    gpu: Forwarder, target: int, source: int, size: int, direction: int, stream: int | None = None
) -> None:
    if direction == _INFER_DIRECTION:
        direction = bool(gpu.device_memory.find(target)) + 2 * bool(gpu.device_memory.find(source))
    if direction not in range(4):
        raise invalid_value(f"{direction} is not a direction of copy")
    copy = (_copy_on_host, _upload, _download, _copy_on_device)[direction]
    copy(gpu, target, source, size, stream)


@calls.implement("cuMemcpy", "cuMemcpyAsync")
def _copy_any(
    gpu: Forwarder, target: int, source: int, size: int, stream: int | None = None
) -> None:
    _copy(gpu, target, source, size, _INFER_DIRECTION, stream)


@calls.implement("cudaMemcpy2D", "cudaMemcpy2DAsync")
def _copy_rows(
    gpu: Forwarder,
    target: int,
    target_pitch: int,
    source: int,
    source_pitch: int,
    width: int,
    height: int,
    direction: int,
    stream: int | None = None,
) -> None:
    for row in range(height):
        target_row, source_row = target + row * target_pitch, source + row * source_pitch
        _copy(gpu, target_row, source_row, width, direction, stream)


def _fill(
    width: int, gpu: Forwarder, address: int, value: int, count: int, stream: int = 0
) -> None:
    if count:
        pattern = (value % 256**width).to_bytes(width, "little")
        gpu.send(cmd.Fill(address, pattern, count, issue(gpu, stream)))


for _name, _width in _FILL_WIDTHS.items():
    calls.implement(_name, f"{_name}Async")(functools.partial(_fill, _width))


# Pointers


def _locate(gpu: Forwarder, address: int) -> tuple[int, cmd.Span]:
    if span := gpu.device_memory.find(address):
        return _DEVICE, span
    if span := gpu.pinned_memory.find(address):
        return _HOST, span
    return _UNKNOWN, cmd.Span(0, 0)


@calls.implement("cuMemGetAddressRange")
def _address_range(gpu: Forwarder, base: int, size: int, address: int) -> None:
    kind, span = _locate(gpu, address)
    if kind == _UNKNOWN:
        raise DeviceError("CUDA_ERROR_NOT_FOUND", f"{address:#x} is in no allocation")
    put_word(base, span.address)
    put_word(size, span.size)


def _describe_pointer(gpu: Forwarder, out: int, attribute: int, address: int) -> None:
    from cuda.bindings.driver import CUpointer_attribute

    kind, span = _locate(gpu, address)
    words = {
        "CONTEXT": CONTEXT + gpu.owner_of(address) if kind else 0,
        "DEVICE_POINTER": address if kind == _DEVICE else 0,
        "HOST_POINTER": address if kind == _HOST else 0,
        "BUFFER_ID": span.address,
        "RANGE_START_ADDR": span.address,
        "RANGE_SIZE": span.size,
    }
    name = CUpointer_attribute(attribute).name.removeprefix("CU_POINTER_ATTRIBUTE_")
    if name in words:
        put_word(out, words[name])
    elif name in ("MEMORY_TYPE", "DEVICE_ORDINAL"):
        put_int(out, kind if name == "MEMORY_TYPE" else gpu.owner_of(address))
    elif name == "IS_MANAGED":
        ctypes.c_bool.from_address(out).value = False
    else:
        gpu.refuse_call(f"cuPointerGetAttribute({name})")


@calls.implement("cuPointerGetAttribute")
def _pointer_attribute(gpu: Forwarder, out: int, attribute: int, address: int) -> None:
    if _locate(gpu, address)[0] == _UNKNOWN:
        raise invalid_value(f"{address:#x} is neither device memory nor pinned memory")
    _describe_pointer(gpu, out, attribute, address)


@calls.implement("cuPointerGetAttributes")
def _pointer_attributes(gpu: Forwarder, count: int, wanted: int, outs: int, address: int) -> None:
    for index, attribute in enumerate((ctypes.c_int * count).from_address(wanted)):
        _describe_pointer(gpu, get_word(outs, index), attribute, address)


@calls.implement("cudaPointerGetAttributes")
def _runtime_pointer_attributes(gpu: Forwarder, out: int, address: int) -> None:
    kind, _ = _locate(gpu, address)
    put_int(out, kind)
    put_int(out + 4, gpu.owner_of(address) if kind else -2)
    put_word(out + 8, address if kind == _DEVICE else 0)
    put_word(out + 16, 0 if kind == _DEVICE else address)
