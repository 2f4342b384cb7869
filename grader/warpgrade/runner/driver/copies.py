"""Calls that copy and fill memory. A `stream` of None marks the synchronous form of a call."""

import ctypes
import functools

from warpgrade.protocol import commands as cmd
from warpgrade.runner.driver.calls import Calls, invalid_value
from warpgrade.runner.driver.forwarder import Forwarder
from warpgrade.runner.driver.streams import issue

calls = Calls()

TO_DEVICE, FROM_DEVICE, INFER_DIRECTION = 1, 2, 4
"""`cudaMemcpyKind`, whose first two values are bits."""
_CPU_DEVICE_ID = -1
_FILL_WIDTHS = {"cudaMemset": 1, "cuMemsetD8": 1, "cuMemsetD16": 2, "cuMemsetD32": 4}


@calls.implement("cudaMemcpy", "cudaMemcpyAsync")
def copy(
    gpu: Forwarder, target: int, source: int, size: int, direction: int, stream: int | None = None
) -> None:
    if direction not in range(INFER_DIRECTION + 1):
        raise invalid_value(f"{direction} is not a direction of copy")
    if not size:
        return
    number = issue(gpu, stream or 0)
    is_managed = gpu.managed.find(target) or gpu.managed.find(source)
    target, to_device = _resolve(gpu, target, direction, TO_DEVICE, number)
    source, from_device = _resolve(gpu, source, direction, FROM_DEVICE, number)
    if to_device and from_device:
        _copy_on_device(gpu, target, source, size, number)
        if is_managed and stream is None:
            gpu.synchronize(number)
    elif to_device:
        _upload(gpu, target, source, size, number, stream is None)
    elif from_device:
        _download(gpu, target, source, size, number, stream is None)
    else:
        gpu.synchronize(number)
        gpu.host.write(target, gpu.host.read(source, size))


def _resolve(
    gpu: Forwarder, address: int, direction: int, side: int, stream: int
) -> tuple[int, bool]:
    """The address for one side of a copy, and whether it is the device's.

    Managed and pinned memory may stand on either side, whatever the direction says.
    """
    if mirror := gpu.managed.find(address):
        gpu.managed.to_device(mirror, stream)
        return address - mirror.host + mirror.device, True
    if direction == INFER_DIRECTION:
        return address, bool(gpu.device_memory.find(address))
    return address, bool(direction & side) and not gpu.pinned_memory.find(address)


def _upload(gpu: Forwarder, address: int, host: int, size: int, stream: int, waits: bool) -> None:
    pinned, data = bool(gpu.pinned_memory.find(host)), gpu.order.read(host, size)
    gpu.send(cmd.Upload(address, data, stream, pinned, waits))
    if waits:
        gpu.finish_copies(stream)
    elif pinned:
        gpu.order.defer_copy(False, host, data, stream, gpu.code.running())


def _download(gpu: Forwarder, host: int, address: int, size: int, stream: int, waits: bool) -> None:
    pinned = bool(gpu.pinned_memory.find(host))
    # CUDA finishes even an "asynchronous" copy to pageable memory before it returns.
    waits = waits or not pinned
    data = gpu.send(cmd.Download(address, size, stream, pinned, waits))
    if waits:
        gpu.finish_copies(stream)
        gpu.host.write(host, data)
    else:
        gpu.order.defer_copy(True, host, data, stream, gpu.code.running())


def _copy_on_device(gpu: Forwarder, target: int, source: int, size: int, stream: int) -> None:
    # In a default stream, a copy between two devices is ordered with all the work of both.
    ordered = gpu.owner_of(target) != gpu.owner_of(source) and stream <= 0
    if ordered:
        gpu.synchronize()
    gpu.send(cmd.Copy(target, source, size, stream))
    if ordered:
        gpu.synchronize()


@calls.implement("cuMemPrefetchAsync", "cudaMemPrefetchAsync")
def _prefetch(gpu: Forwarder, address: int, size: int, device: int, stream: int = 0) -> None:
    """Managed memory moves a whole allocation at a time, so a prefetch of less is ignored."""
    mirror = gpu.managed.find(address)
    if not mirror or address != mirror.host or size < mirror.size:
        return
    if ctypes.c_int(device).value == _CPU_DEVICE_ID:
        gpu.managed.prefetch_to_host(mirror, issue(gpu, stream))
    else:
        gpu.managed.to_device(mirror, issue(gpu, stream), "prefetch")


def _copy_in_direction(
    direction: int, gpu: Forwarder, target: int, source: int, size: int, stream: int | None = None
) -> None:
    copy(gpu, target, source, size, direction, stream)


for _suffix, _direction in {
    "HtoD": TO_DEVICE,
    "DtoH": FROM_DEVICE,
    "DtoD": TO_DEVICE | FROM_DEVICE,
    "": INFER_DIRECTION,
}.items():
    _implement = calls.implement(f"cuMemcpy{_suffix}", f"cuMemcpy{_suffix}Async")
    _implement(functools.partial(_copy_in_direction, _direction))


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
    copy(gpu, target, source, size, TO_DEVICE | FROM_DEVICE, stream)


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
    if height > 1 and width > min(target_pitch, source_pitch):
        raise invalid_value(f"rows of {width:,} bytes do not fit the pitch, which is in bytes too")
    if width == target_pitch == source_pitch:
        width, height = width * height, 1
    for row in range(height):
        copy(
            gpu, target + row * target_pitch, source + row * source_pitch, width, direction, stream
        )


def _fill(
    width: int, gpu: Forwarder, address: int, value: int, count: int, stream: int | None = None
) -> None:
    if not count:
        return
    number, pattern = issue(gpu, stream or 0), (value % 256**width).to_bytes(width, "little")
    is_managed = gpu.managed.find(address)
    address, on_device = _resolve(gpu, address, TO_DEVICE, TO_DEVICE, number)
    if on_device:
        gpu.send(cmd.Fill(address, pattern, count, number))
    if not on_device or (is_managed and stream is None):
        gpu.synchronize(number)
    if not on_device:
        gpu.host.write(address, pattern * count)


for _name, _width in _FILL_WIDTHS.items():
    calls.implement(_name, f"{_name}Async")(functools.partial(_fill, _width))


@calls.implement("cudaMemset2D", "cudaMemset2DAsync")
def _fill_rows(
    gpu: Forwarder,
    address: int,
    pitch: int,
    value: int,
    width: int,
    height: int,
    stream: int | None = None,
) -> None:
    for row in range(height):
        _fill(1, gpu, address + row * pitch, value, width, stream)
