"""A kernel that is given the memory or a stream of another device."""

import struct
from collections.abc import Sequence

from warpgrade.device.virtual.detectors.base import Detector
from warpgrade.device.virtual.runtime.log import FindingLog
from warpgrade.device.virtual.runtime.memory import Allocation, Memory
from warpgrade.protocol.commands import DeviceError, Launch


class DeviceOwnership(Detector):
    _hidden: Sequence[Allocation] = ()

    def before_launch(self, launch: Launch) -> None:
        gpu = self.gpu
        if gpu.devices == 1:
            return
        _check_arguments(gpu.memory, gpu.log, launch, gpu.timeline.device_of(launch.stream))
        # A pointer may also reach a kernel inside an array. With a size of 0, any access to the
        # other device's memory fails the bounds check.
        self._hidden = [each for each in gpu.memory.live.values() if _is_foreign(each, launch)]
        for allocation in self._hidden:
            allocation.region.size = 0

    def after_launch(self, launch: Launch, succeeded: bool) -> None:
        for allocation in self._hidden:
            allocation.region.size = allocation.size
        self._hidden = ()


def _check_arguments(memory: Memory, log: FindingLog, launch: Launch, stream_device: int) -> None:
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
            message = f"{start}, but {name} is on device {allocation.device}. {_advice(launch)}"
            notes = {
                "note": f"launched on device {launch.device}",
                "other_note": f"allocated on device {allocation.device}",
            }
            log.report(
                "invalid-launch", launch.origin, message, allocation.origin, kernel=title, **notes
            )
            raise DeviceError("CUDA_ERROR_ILLEGAL_ADDRESS", message)


def foreign_pointer(memory: Memory, launch: Launch, address: int, action: str) -> str | None:
    """The message for an access to another device's memory, or None if this is not one."""
    allocation = memory.nearest(address)
    if allocation is None or not _is_foreign(allocation, launch):
        return None
    return (
        f"{action} memory of device {allocation.device}, but it runs on device {launch.device}. "
        + _advice(launch)
    )


def _is_foreign(allocation: Allocation, launch: Launch) -> bool:
    return allocation.device not in (None, launch.device)


def _advice(launch: Launch) -> str:
    return (
        "A kernel can use only the memory of its own device; a card reports an illegal address. "
        f"Make the array while device {launch.device} is current, or copy it to one that was."
    )
