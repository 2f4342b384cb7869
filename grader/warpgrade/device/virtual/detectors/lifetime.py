"""Use of memory after it was freed, and copies that do not fit their allocation."""

from warpgrade.device.virtual.detectors.log import Log
from warpgrade.device.virtual.machine import addresses
from warpgrade.device.virtual.memory import Allocation, Memory
from warpgrade.findings import Place
from warpgrade.protocol.commands import DeviceError


def stale_pointer(memory: Memory, address: int, action: str) -> str | None:
    freed = memory.freed.get(addresses.slot_of(address))
    if freed is None:
        return None
    when = f" at line {freed.place.line}" if freed.place else ""
    return (
        f"{action} {freed.name or 'a device array'} after it was freed{when}. A pointer does not "
        "keep an array alive: hold on to the array itself for as long as it is used."
    )


def resolve(
    memory: Memory, log: Log, address: int, size: int, place: Place | None
) -> tuple[Allocation, int]:
    """The allocation and offset of a range that the host copies or fills."""
    allocation = memory.nearest(address)
    if allocation is None:
        message = stale_pointer(memory, address, "This copy uses") or (
            f"This copy uses address {address:#x}, which is in no device array."
        )
    elif size >= 0 and 0 <= address - allocation.start <= allocation.size - size:
        return allocation, address - allocation.start
    else:
        message = (
            f"This copy takes {size:,} bytes from byte {address - allocation.start:,} of "
            f"{allocation.name or 'a device array'}, which has {allocation.size:,}. "
            "Check its size, which is in bytes."
        )
    log.report("out-of-bounds", place, message)
    raise DeviceError("CUDA_ERROR_INVALID_VALUE", message)
