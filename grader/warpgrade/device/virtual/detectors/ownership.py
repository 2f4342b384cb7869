"""With two devices: a kernel that is given the memory or the stream of the other one."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

from warpgrade.device.virtual.detectors.log import Log
from warpgrade.device.virtual.memory import Allocation, Memory
from warpgrade.protocol.commands import DeviceError, Launch


def vet(memory: Memory, log: Log, launch: Launch, stream_device: int) -> None:
    title = (launch.title or launch.kernel)[:200]
    start = f"The kernel {title} is launched on device {launch.device}"
    if stream_device != launch.device:
        message = (
            f"{start}, but into a stream of device {stream_device}. A stream belongs to the device "
            "that was current when it was made, so make one for each device."
        )
        log.report("invalid-launch", launch.origin, message, kernel=title)
        raise DeviceError("CUDA_ERROR_INVALID_HANDLE", message)
    words = launch.parameters[: len(launch.parameters) // 8 * 8]
    for (address,) in struct.iter_unpack("<Q", words):
        allocation = memory.nearest(address)
        if allocation and _is_foreign(allocation, launch):
            given = (array.name[:80] for array in launch.arrays if array.address == address)
            name = next(given, "one of its arrays")
            message = f"{start}, but {name} is on device {allocation.device}. {_remedy(launch)}"
            notes = {
                "note": f"launched on device {launch.device}",
                "other_note": f"allocated on device {allocation.device}",
            }
            log.report(
                "invalid-launch", launch.origin, message, allocation.origin, kernel=title, **notes
            )
            raise DeviceError("CUDA_ERROR_ILLEGAL_ADDRESS", message)


@contextmanager
def foreign_memory_hidden(memory: Memory, launch: Launch) -> Iterator[None]:
    """A pointer may also reach a kernel inside an array. What has no size cannot be touched."""
    foreign = [each for each in memory.live.values() if _is_foreign(each, launch)]
    for allocation in foreign:
        allocation.region.size = 0
    try:
        yield
    finally:
        for allocation in foreign:
            allocation.region.size = allocation.size


def foreign_pointer(memory: Memory, launch: Launch, address: int, action: str) -> str | None:
    allocation = memory.nearest(address)
    if allocation is None or not _is_foreign(allocation, launch):
        return None
    return (
        f"{action} memory of device {allocation.device}, but it runs on device {launch.device}. "
        + _remedy(launch)
    )


def _is_foreign(allocation: Allocation, launch: Launch) -> bool:
    return allocation.device not in (None, launch.device)


def _remedy(launch: Launch) -> str:
    return (
        "A kernel can use only the memory of its own device; a card reports an illegal address. "
        f"Make the array while device {launch.device} is current, or copy it to one that was."
    )
