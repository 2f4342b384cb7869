"""Calls that allocate, free and describe memory."""

import struct

from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import DeviceError
from warpgrade.runner.driver.calls import Calls, invalid_value
from warpgrade.runner.driver.forwarder import Forwarder
from warpgrade.runner.driver.handles import CONTEXT
from warpgrade.runner.driver.managed import Mirror

calls = Calls()
# Hints about where managed memory should live.
calls.ignore("cuMemPrefetchAsync_v2")
calls.ignore("cuMemAdvise", "cuMemAdvise_v2", "cudaMemAdvise")
calls.ignore("cuStreamAttachMemAsync", "cudaStreamAttachMemAsync")

_UNKNOWN, _HOST, _DEVICE, _MANAGED = range(4)
"""`cudaMemoryType`. `CUmemorytype` is the same, but counts managed memory as the device's."""
_PITCH_BYTES = 512


def allocate(gpu: Forwarder, size: int, *, managed: bool = False) -> int:
    request = cmd.Allocate(size, gpu.current_device, managed, gpu.thread.pointer_name)
    address = gpu.send(request)
    gpu.device_memory.add(address, size)
    gpu.owners[address] = gpu.current_device
    return address


@calls.implement("cuMemAlloc", "cudaMalloc", "cuMemAllocAsync", "cudaMallocAsync")
def _allocate(gpu: Forwarder, out: int, size: int, stream: int = 0) -> None:
    gpu.host.put_word(out, allocate(gpu, size) if size else 0)


@calls.implement("cuMemAllocPitch", "cudaMallocPitch")
def _allocate_rows(
    gpu: Forwarder, out: int, pitch: int, width: int, height: int, element_bytes: int = 0
) -> None:
    row = -(-width // _PITCH_BYTES) * _PITCH_BYTES
    _allocate(gpu, out, row * height)
    gpu.host.put_word(pitch, row)


@calls.implement("cuMemAllocManaged", "cudaMallocManaged")
def _allocate_managed(gpu: Forwarder, out: int, size: int, flags: int) -> None:
    address = 0
    if size:
        on_device = allocate(gpu, size, managed=True)
        if not (address := gpu.host.map(size, on_device) or gpu.host.map(size)):
            free(gpu, on_device)
            raise _no_room(size, "managed")
        gpu.managed.add(Mirror(address, on_device, size, gpu.thread.pointer_name))
    gpu.host.put_word(out, address)


@calls.implement("cuMemFree", "cudaFree", "cuMemFreeAsync", "cudaFreeAsync", releases=True)
def free(gpu: Forwarder, address: int, stream: int = 0) -> None:
    if (mirror := gpu.managed.find(address)) and mirror.host == address:
        gpu.managed.remove(mirror)
        gpu.host.unmap(address, mirror.size)
        address = mirror.device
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
    gpu.host.put_word(free, info.free_bytes)
    gpu.host.put_word(total, info.total_bytes)


def _no_room(size: int, kind: str) -> DeviceError:
    message = f"cannot allocate {size:,} bytes of {kind} memory"
    return DeviceError("CUDA_ERROR_OUT_OF_MEMORY", message)


# Pinned memory. Kernels can use all of it, as on any card with unified addressing.


@calls.implement("cuMemHostAlloc", "cuMemAllocHost", "cudaHostAlloc", "cudaMallocHost")
def _allocate_pinned(gpu: Forwarder, out: int, size: int, flags: int = 0) -> None:
    size = max(size, 1)
    if not (address := gpu.host.map(size)):
        raise _no_room(size, "pinned")
    gpu.host_buffers[address] = size
    gpu.pinned_memory.add(address, size)
    gpu.host.put_word(out, address)


@calls.implement("cuMemHostRegister", "cudaHostRegister")
def _pin(gpu: Forwarder, address: int, size: int, flags: int) -> None:
    if gpu.pinned_memory.find(address):
        raise DeviceError("CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED", "it is pinned already")
    gpu.pinned_memory.add(address, size)


@calls.implement("cuMemFreeHost", "cuMemHostUnregister", releases=True)
@calls.implement("cudaFreeHost", "cudaHostUnregister", releases=True)
def unpin(gpu: Forwarder, address: int) -> None:
    if span := gpu.pinned_memory.find(address):
        gpu.order.release(span.address, span.size)
    gpu.pinned_memory.discard(address)
    if address in gpu.host_buffers:
        gpu.host.unmap(address, gpu.host_buffers.pop(address))
    if address in gpu.mapped:
        free(gpu, gpu.mapped.pop(address))


@calls.implement("cuMemHostGetDevicePointer", "cudaHostGetDevicePointer")
def _device_pointer(gpu: Forwarder, out: int, address: int, flags: int) -> None:
    if not gpu.pinned_memory.find(address):
        raise invalid_value(f"{address:#x} is not pinned memory")
    gpu.host.put_word(out, address)


# Pointers


def _locate(gpu: Forwarder, address: int) -> tuple[int, cmd.Span]:
    if mirror := gpu.managed.find(address):
        return _MANAGED, cmd.Span(mirror.host, mirror.size)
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
    gpu.host.put_word(base, span.address)
    gpu.host.put_word(size, span.size)


def _describe_pointer(gpu: Forwarder, out: int, attribute: int, address: int) -> None:
    from cuda.bindings.driver import CUpointer_attribute

    kind, span = _locate(gpu, address)
    words = {
        "CONTEXT": CONTEXT + gpu.owner_of(address) if kind else 0,
        "DEVICE_POINTER": address if kind else 0,
        "HOST_POINTER": address if kind in (_HOST, _MANAGED) else 0,
        "BUFFER_ID": span.address,
        "RANGE_START_ADDR": span.address,
        "RANGE_SIZE": span.size,
    }
    name = CUpointer_attribute(attribute).name.removeprefix("CU_POINTER_ATTRIBUTE_")
    if name in words:
        gpu.host.put_word(out, words[name])
    elif name in ("MEMORY_TYPE", "DEVICE_ORDINAL"):
        gpu.host.put_int(
            out, min(kind, _DEVICE) if name == "MEMORY_TYPE" else gpu.owner_of(address)
        )
    elif name == "IS_MANAGED":
        gpu.host.put(out, "?", kind == _MANAGED)
    else:
        gpu.refuse_call(f"cuPointerGetAttribute({name})")


@calls.implement("cuPointerGetAttribute")
def _pointer_attribute(gpu: Forwarder, out: int, attribute: int, address: int) -> None:
    if _locate(gpu, address)[0] == _UNKNOWN:
        raise invalid_value(f"{address:#x} is neither device memory nor pinned memory")
    _describe_pointer(gpu, out, attribute, address)


@calls.implement("cuPointerGetAttributes")
def _pointer_attributes(gpu: Forwarder, count: int, wanted: int, outs: int, address: int) -> None:
    for index, attribute in enumerate(struct.unpack(f"{count}i", gpu.host.read(wanted, 4 * count))):
        _describe_pointer(gpu, gpu.host.get_word(outs, index), attribute, address)


@calls.implement("cudaPointerGetAttributes")
def _runtime_pointer_attributes(gpu: Forwarder, out: int, address: int) -> None:
    kind, _ = _locate(gpu, address)
    owner = gpu.owner_of(address) if kind else -2
    gpu.host.put(out, "iiQQ", kind, owner, address if kind else 0, address * (kind != _DEVICE))
