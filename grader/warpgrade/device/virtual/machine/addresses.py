"""The device's address space.

Every allocation and variable lies alone in the middle of a slot far wider than itself. So a shift
finds an address's region, an overrun never lands in a neighbour, and a stale pointer finds nothing.
Shared and local variables have *near* slots, below 2 GiB, where generic and specific addresses are
equal. Allocations have *far* slots.
"""

from warpgrade.device.virtual.jit.types import U64
from warpgrade.device.virtual.jit.values import Value, select

NEAR_BITS, FAR_BITS = 22, 34
NEAR_SLOTS, FAR_SLOTS = 1 << 32 - NEAR_BITS, 1 << 18
SLOTS = NEAR_SLOTS + FAR_SLOTS

PARAMETER_SLOT, DYNAMIC_SHARED_SLOT, STACK_SLOT = 1, 2, 256
SHARED_SLOTS = range(DYNAMIC_SHARED_SLOT, STACK_SLOT)
LOCAL_SLOTS = range(STACK_SLOT, 512)

MAX_ALLOCATION_BYTES = 2**31 - 2**12
"""Just under 2 GiB, because offsets within a region are signed 32-bit numbers."""

_FAR_BASE = 1 << 52
"""Device addresses start above every host address, so that the two are never confused."""


MANAGED_SLOTS = range(NEAR_SLOTS + 64, NEAR_SLOTS + 5120)
"""Without `_FAR_BASE`, these lie from 1 to 80 TiB, where a Linux process has nothing mapped."""


def managed_start_of(slot: int) -> int:
    """An address that belongs to the slot, and that the host can map too."""
    return start_of(slot) - _FAR_BASE


def start_of(slot: int) -> int:
    if slot < NEAR_SLOTS:
        return (slot << NEAR_BITS) + (1 << NEAR_BITS - 1)
    return _FAR_BASE + (slot - NEAR_SLOTS << FAR_BITS) + (1 << FAR_BITS - 1)


def slot_of(address: int) -> int:
    if 0 <= address < 2**32:
        return address >> NEAR_BITS
    return NEAR_SLOTS + (address >> FAR_BITS) % FAR_SLOTS


def emit_slot_of(address: Value) -> Value:
    """`slot_of`, in emitted code."""
    near = (address >> NEAR_BITS).to(U64)
    if address.type.bits == 32:
        return near
    return select(address < 2**32, near, ((address >> FAR_BITS) & (FAR_SLOTS - 1)) + NEAR_SLOTS)
